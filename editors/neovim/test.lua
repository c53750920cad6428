-- Drives `axon lsp` with Neovim's own client, set up as docs/editors.md says.
-- Run with `nvim --clean -l editors/neovim/test.lua`, with `axon` on the PATH.

vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.abspath(arg[0])))
vim.cmd("runtime ftdetect/axon.lua")
vim.cmd("filetype on")
local status ---@type integer?
vim.lsp.config("axon", {
  on_exit = function(code)
    status = code
  end,
})
vim.lsp.enable("axon")

local folder = vim.fs.joinpath(vim.fn.tempname(), "données à moi")
vim.fn.mkdir(folder, "p")

--- Saves a file as Notepad would, with a byte order mark and CRLF.
---@param name string
---@param text string
local function save(name, text)
  local file = assert(io.open(vim.fs.joinpath(folder, name), "wb"))
  file:write("\239\187\191", (text:gsub("\n", "\r\n")))
  file:close()
end

---@param what string
---@param holds fun(): boolean
local function await(what, holds)
  assert(vim.wait(30000, holds, 5), "timed out: " .. what .. "\n" .. vim.inspect(vim.diagnostic.get()))
  print("ok: " .. what .. "\n")
end

--- Puts the cursor on the first match of a pattern.
---@param pattern string
local function go_to(pattern)
  vim.cmd("normal! gg0")
  assert(vim.fn.search(pattern, "c") > 0, "no " .. pattern)
end

---@param buffer integer
---@param text string
---@return boolean
local function has(buffer, text)
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  return table.concat(lines, "\n"):find(text, 1, true) ~= nil
end

---@diagnostic disable-next-line: duplicate-set-field
vim.ui.select = function(items, _, choose)
  choose(items[1], 1)
end

save("people.axon", "type Tenant { name: String }\n")
save("main.axon", [[
import people.{Tenant}
persona Zoë { description: "😀 é" tone: precize }
flow Judge(who: Tenant) -> Summary {
step View { given: who.name ask: "Any good?" output: Opinion }
step Brief { given: View ask: "Shorten it" output: Summary }
return   Brief
}
]])
vim.cmd.edit(vim.fn.fnameescape(vim.fs.joinpath(folder, "main.axon")))
local main = vim.api.nvim_get_current_buf()

---@return vim.Diagnostic[]
local function faults()
  return vim.diagnostic.get(main)
end

await("a misspelt word is marked, after an emoji", function()
  local fault = faults()[1]
  return fault ~= nil
    and vim.api.nvim_buf_get_text(main, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})[1]
      == "precize"
end)
local client = vim.lsp.get_clients({ bufnr = main })[1]

go_to("precize")
vim.lsp.buf.code_action({ apply = true })
await("its quick fix mends it", function()
  return has(main, '"😀 é" tone: precise }') and #faults() == 0
end)

vim.cmd([[silent %s/Summary/FactualClaim/]])
await("an opinion used as a fact is marked as it is typed", function()
  return #faults() == 1 and faults()[1].lnum == 4
end)
vim.cmd([[silent %s/FactualClaim/Summary/]])

go_to([[return *\zsBrief]])
vim.lsp.buf.hover()
await("hover shows the type and standing", function()
  local window = vim.b[main].lsp_floating_preview
  local shown = window and vim.api.nvim_win_get_buf(window)
  return shown ~= nil and has(shown, "Brief: Summary") and has(shown, "subjective")
end)

go_to([[who\.\zsname]])
local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
local offered = assert(client:request_sync("textDocument/completion", place, 30000, main)).result
await("completion offers an imported type's field", function()
  return vim.iter(offered):any(function(item)
    return item.label == "name"
  end)
end)

vim.lsp.buf.format({ timeout_ms = 30000 })
await("formatting lays the file out", function()
  return has(main, "\n    return Brief\n}") and not has(main, "\r")
end)
vim.cmd("silent write")
await("`axon fmt` agrees with what was saved", function()
  return vim.system({ "axon", "fmt", "--check", vim.api.nvim_buf_get_name(main) }):wait().code == 0
end)

go_to([[who\.\zsname]])
vim.lsp.buf.definition()
await("go to definition opens the imported file", function()
  return vim.fn.expand("%:t") == "people.axon" and vim.fn.expand("<cword>") == "name"
end)

vim.cmd([[silent s/name/title/]])
await("an unsaved change to it shows in the importer", function()
  return #faults() == 1 and faults()[1].message:find("no field `name`", 1, true) ~= nil
end)
vim.cmd("bwipeout!")
await("and goes when the change is thrown away", function()
  return #faults() == 0
end)

client:stop()
await("the server shuts down cleanly", function()
  return status == 0
end)
