//! Tool declarations.

use std::rc::Rc;

use super::Signature;
use crate::check::Checker;
use crate::check::fields::{Entries, items, owned, phrase};
use crate::check::types::{Member, Members, Wrapper};
use crate::diagnostic::Code;
use crate::ir::{McpServer, Str, Tool, ToolId};
use crate::stdlib;
use crate::syntax::ast::{BlockKind, ExprKind, Field, Name, Value};

pub(super) const FIELDS: &[&str] = &[
    "parameters",
    "output_type",
    "read_only",
    "timeout",
    "provider",
    "max_results",
    "filter",
    "runtime",
    "sandbox",
    "root",
    "hosts",
    "mcp",
];

const READ_ONLY: &[&str] = &[
    "WebSearch",
    "FileReader",
    "PDFExtractor",
    "ImageAnalyzer",
    "Calculator",
    "DateTimeTool",
    "DateTime",
];
const SEARCH_PROVIDERS: &[&str] = &["serper", "brave", "google"];
const RUNTIMES: &[&str] = &["python", "javascript", "bash"];

impl Checker<'_> {
    /// The tool of this name. A built-in one needs no declaration.
    pub(in crate::check) fn resolve_tool(&mut self, name: &Name) -> Option<ToolId> {
        if self.names.get(name).is_some() || stdlib::module_of(&name.text) != Some("tools") {
            return self.resolve_block(name, BlockKind::Tool).map(ToolId);
        }
        let next = ToolId(self.program.tools.len() as u32);
        let id = *self.declared.undeclared_tools.entry(name.text.clone()).or_insert(next);
        if id == next {
            self.tool(name, "", &Entries::default());
        }
        Some(id)
    }

    pub(super) fn tool(&mut self, name: &Name, doc: &str, fields: &Entries) {
        // A server's tool is not the built-in one, whatever its name.
        let builtin = if fields.get("mcp").is_some() { "" } else { name.text.as_str() };
        let params = match fields.get("parameters") {
            Some(field) => Some(self.tool_params(field)),
            None => self.builtin_params(builtin, name),
        };
        let output = fields.get("output_type").map(|field| self.type_field(field));
        let tool = Tool {
            name: owned(&name.text),
            doc: owned(doc),
            parameters: params.as_ref().map(|params| self.lower_members(params)),
            output: output.flatten(),
            read_only: self.flag(fields.get("read_only")).unwrap_or(READ_ONLY.contains(&builtin)),
            timeout: self.duration(fields.get("timeout")),
            provider: self.setting(
                fields.get("provider"),
                builtin == "WebSearch",
                SEARCH_PROVIDERS,
            ),
            max_results: self.count(fields.get("max_results")),
            recent_days: self.filter(fields.get("filter")),
            runtime: self.setting(fields.get("runtime"), builtin == "CodeExecutor", RUNTIMES),
            sandbox: self.flag(fields.get("sandbox")),
            root: self.text(fields.get("root")),
            hosts: self.texts(fields.get("hosts")),
            mcp: self.mcp(fields.get("mcp")),
        };
        self.program.tools.to_mut().push(tool);
        self.declared.tools.push(Signature { params: params.map(Rc::new), output });
    }

    fn tool_params(&mut self, field: &Field) -> Members {
        if let Value::Params(params, _) = &field.value {
            return self.resolve_members(params, false);
        }
        if let Some(value) = self.value(Some(field)) {
            self.expected::<()>("parameters", value, "`{ name: Type }`");
        }
        Members::unknown()
    }

    fn builtin_params(&mut self, builtin: &str, name: &Name) -> Option<Members> {
        let (required, optional): (&[&str], &[&str]) = match builtin {
            "ImageAnalyzer" => (&["path", "question"], &[]),
            "APICall" => (&["url"], &["method", "body"]),
            _ => return None,
        };
        let (string, mut members) = (self.string(), Members::default());
        for param in [required, optional].concat() {
            let ty = match optional.contains(&param) {
                true => self.wrap(Wrapper::Optional, string, name.span),
                false => Some(string),
            };
            members.add(Member::unwritten(param, ty));
        }
        Some(members)
    }

    /// One of these words if the list is `closed`; otherwise it is for the tool's own code to read.
    fn setting(
        &mut self,
        field: Option<&Field>,
        closed: bool,
        words: &[&'static str],
    ) -> Option<Str> {
        if closed { self.choice(field, words).map(|at| words[at].into()) } else { self.text(field) }
    }

    fn filter(&mut self, field: Option<&Field>) -> Option<u32> {
        let value = self.value(field)?;
        match &value.kind {
            ExprKind::Call(name, args) if name.text == "recent" => {
                let fields = self.args_as_fields(name, args);
                let fields = self.entries("`recent`", &fields, &["days"]);
                let days = self.required(&fields, "days", "`recent`", name.span);
                self.count(days)
            }
            _ => self.expected("filter", value, "`recent(days: N)`"),
        }
    }

    fn mcp(&mut self, field: Option<&Field>) -> Option<McpServer> {
        let value = self.value(field)?;
        let parts: Option<Vec<_>> = items(value).iter().map(|p| phrase(p).map(owned)).collect();
        match (&value.kind, parts.as_deref()) {
            (ExprKind::Error, _) => None,
            (ExprKind::List(_), Some([_, ..])) => Some(McpServer::Command(parts?.into())),
            (_, Some([url])) if url.starts_with("https://") || url.starts_with("http://") => {
                Some(McpServer::Url(url.clone()))
            }
            _ => {
                let message = r#"`mcp` takes a URL, or a command as `["program", "argument"]`"#;
                self.fail(Code::BadValue, value.span, message)
            }
        }
    }
}
