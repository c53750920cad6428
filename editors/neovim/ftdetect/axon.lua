vim.filetype.add({ extension = { axon = "axon" } })
