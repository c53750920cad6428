//! The tools that need no registration.

mod api;
#[cfg(feature = "tools")]
mod calculator;
#[cfg(feature = "tools")]
mod code;
mod files;
mod http;
mod root;
mod search;
#[cfg(feature = "tools")]
mod time;

use std::sync::Arc;
use std::time::Duration;

pub use api::ApiCall;
#[cfg(feature = "tools")]
pub use calculator::Calculator;
#[cfg(feature = "tools")]
pub use code::CodeExecutor;
pub use files::{FileReader, ImageAnalyzer, PdfExtractor};
pub use search::WebSearch;
#[cfg(feature = "tools")]
pub use time::DateTime;

#[cfg(feature = "mcp")]
pub(super) use http::{client as http_client, secret_header};

use super::{Tool, ToolError, ToolInfo};

pub(super) const NAMES: [&str; 8] = [
    "WebSearch",
    "FileReader",
    "PDFExtractor",
    "ImageAnalyzer",
    "APICall",
    "CodeExecutor",
    "Calculator",
    "DateTime",
];

/// The built-in tool that a program knows by this name, or why this build lacks it.
pub(super) fn named(name: &str) -> Option<Result<Arc<dyn Tool>, ToolError>> {
    Some(Ok(match name {
        "WebSearch" => Arc::new(WebSearch::default()),
        "FileReader" => Arc::new(FileReader::default()),
        "PDFExtractor" => Arc::new(PdfExtractor::default()),
        "ImageAnalyzer" => Arc::new(ImageAnalyzer::default()),
        "APICall" => Arc::new(ApiCall::default()),
        #[cfg(feature = "tools")]
        "CodeExecutor" => Arc::new(CodeExecutor::default()),
        #[cfg(feature = "tools")]
        "Calculator" => Arc::new(Calculator),
        #[cfg(feature = "tools")]
        "DateTime" | "DateTimeTool" => Arc::new(DateTime),
        #[cfg(not(feature = "tools"))]
        "CodeExecutor" | "Calculator" | "DateTime" | "DateTimeTool" => {
            return Some(Err(ToolError::needs_feature("tools")));
        }
        _ => return None,
    }))
}

/// Whether the built-in tool of this name reaches no file, program or network.
pub(super) fn touches_nothing(name: &str) -> bool {
    matches!(name, "Calculator" | "DateTime" | "DateTimeTool")
}

/// Describes a tool whose parameters are texts: the required ones, then the optional.
fn info(
    description: impl Into<String>,
    required: &[&str],
    optional: &[&str],
    seconds: u64,
) -> ToolInfo {
    let properties: serde_json::Map<_, _> = (required.iter().chain(optional))
        .map(|&name| (name.to_owned(), serde_json::json!({"type": "string"})))
        .collect();
    let schema =
        serde_json::json!({"type": "object", "properties": properties, "required": required});
    ToolInfo {
        description: description.into(),
        parameters: Some(schema),
        timeout: Some(Duration::from_secs(seconds)),
    }
}
