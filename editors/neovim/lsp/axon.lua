---@type vim.lsp.Config
return {
  cmd = { "axon", "lsp" },
  filetypes = { "axon" },
  root_markers = { "Cargo.toml", ".git" },
}
