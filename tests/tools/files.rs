//! `FileReader`, `PDFExtractor` and `ImageAnalyzer`.

use std::fs;
use std::path::PathBuf;

use axon::model::{
    ModelClient, ModelError, ModelFault, ModelRequest, ModelResponse, Part, async_trait,
};
use axon::tools::FileReader;
use tempfile::TempDir;

use super::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// A root, beside a file that is outside it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["notes/rent.txt", ".env", ".git/config", "../outside.txt", "../root2/near.txt"]
        {
            folder.write(name, format!("text of {name}"));
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("root").join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn declare(&self, tool: &str) -> String {
        format!("tool {tool} {{ root: {:?} }}", self.path(""))
    }

    async fn read(&self, tool: &str, path: &str) -> Result<String, Error> {
        call(&executor(), &self.declare(tool), &[path]).await
    }
}

#[tokio::test]
async fn files_and_folders_under_the_root_are_read() {
    let folder = Folder::new();
    let absolute = folder.path("notes/rent.txt");
    for path in ["notes/rent.txt", "./notes/../notes/rent.txt", absolute.to_str().unwrap()] {
        assert_eq!(folder.read("FileReader", path).await.unwrap(), "text of notes/rent.txt");
    }
    assert_eq!(folder.read("FileReader", ".").await.unwrap(), "notes/");
    folder.write("saved.txt", "\u{feff}Zoë\r\npays");
    assert_eq!(folder.read("FileReader", "saved.txt").await.unwrap(), "Zoë\npays");
}

#[tokio::test]
async fn the_root_is_the_working_directory_unless_rust_gives_another() {
    let text = call(&executor(), "tool FileReader { }", &["Cargo.toml"]).await.unwrap();
    assert!(text.starts_with("[package]"));
    let folder = Folder::new();
    let tenant = executor().with_tool("FileReader", FileReader::under(folder.path("notes")));
    assert_eq!(call(&tenant, &folder.declare("FileReader"), &["."]).await.unwrap(), "rent.txt");
    let absent = format!("tool FileReader {{ root: {:?} }}", folder.path("absent"));
    assert_fails(call(&executor(), &absent, &["."]).await, ErrorKind::Setup, "is no folder");
}

#[tokio::test]
async fn nothing_outside_the_root_or_hidden_is_read() {
    let folder = Folder::new();
    let tools = [
        "FileReader",
        "ImageAnalyzer",
        #[cfg(feature = "pdf")]
        "PDFExtractor",
    ];
    let absolute = folder.0.path().join("outside.txt");
    let mut cases = vec![
        ("../outside.txt", "outside the tool's root"),
        ("../absent.txt", "outside the tool's root"),
        ("../root2/near.txt", "outside the tool's root"),
        ("notes/../../outside.txt", "outside the tool's root"),
        (absolute.to_str().unwrap(), "outside the tool's root"),
        (".env", "hidden"),
        ("notes/../.git/config", "hidden"),
        ("absent.txt", "no such file"),
    ];
    #[cfg(unix)]
    {
        for (link, target) in
            [("out", "../outside.txt"), ("up", ".."), ("env", ".env"), ("in", "notes")]
        {
            std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
        }
        assert_eq!(folder.read("FileReader", ".").await.unwrap(), "in/\nnotes/");
        assert_eq!(
            folder.read("FileReader", "in/rent.txt").await.unwrap(),
            "text of notes/rent.txt"
        );
        cases.extend([("out", "outside"), ("up/outside.txt", "outside"), ("env", "hidden")]);
    }
    for tool in tools {
        for &(path, why) in &cases {
            let arguments = &[path, "What is it?"][..1 + usize::from(tool == "ImageAnalyzer")];
            assert_fails(
                call(&executor(), &folder.declare(tool), arguments).await,
                ErrorKind::Tool,
                why,
            );
        }
    }
}

#[tokio::test]
async fn what_is_no_text_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (content, why) in
        [(PNG, "is an image"), (b"PK\x03\x04", ".docx"), (b"Zo\xEB", "not valid UTF-8")]
    {
        folder.write("file", content);
        assert_fails(folder.read("FileReader", "file").await, ErrorKind::Tool, why);
    }
}

/// Sees images, or does not.
struct Eyes(bool);

#[async_trait]
impl ModelClient for Eyes {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        match &request.messages.last().unwrap().parts[..] {
            [Part::Media { media, .. }, Part::Text(question)] if self.0 => {
                Ok(ModelResponse::text(format!("{question} {media:?}")))
            }
            _ => Err(ModelError::new(ModelFault::Unsupported, "this model reads only text")),
        }
    }
}

#[tokio::test]
async fn an_image_goes_to_the_run_s_model() {
    let folder = Folder::new();
    folder.write("meter.png", PNG);
    let source = folder.declare("ImageAnalyzer")
        + r#"flow Go() -> String { step Look { use ImageAnalyzer("meter.png", "What is it?") } }"#;
    let seen =
        flow(&source).call(Inputs::new()).on(&Executor::new(Eyes(true))).traced().await.unwrap();
    assert_eq!((&*seen.value.display(), seen.usage.calls), ("What is it? image/png (8 bytes)", 1));
    let blind = run(&Executor::new(Eyes(false)), &source).await;
    assert_fails(
        blind,
        ErrorKind::Model(ModelFault::Unsupported),
        "tool ImageAnalyzer: this model reads only text",
    );
    let text = run(&executor(), &source.replace("meter.png", "notes/rent.txt")).await;
    assert_fails(text, ErrorKind::Tool, "is no PNG, JPEG");
}

#[cfg(feature = "pdf")]
mod pdf {
    use super::*;

    const LEASE: &[u8] = include_bytes!("../../axon-runtime/src/document/lease.pdf");

    #[tokio::test]
    async fn a_list_has_an_element_for_each_page() {
        let folder = Folder::new();
        folder.write("lease.pdf", LEASE);
        let source = folder.declare("PDFExtractor")
            + r#"flow Go() -> List<Chunk> { step Read { use PDFExtractor("lease.pdf") output: List<Chunk> } }"#;
        let pages = run(&executor(), &source).await.unwrap();
        assert_eq!(pages.as_array().unwrap().len(), 3);
        assert!(pages[2].as_str().unwrap().contains("€950 a month"), "{pages}");
    }

    #[tokio::test]
    async fn a_broken_locked_or_scanned_pdf_is_a_clear_error() {
        let folder = Folder::new();
        for (content, why) in [
            (&LEASE[..LEASE.len() / 2], "damaged"),
            (include_bytes!("../../axon-runtime/src/document/locked.pdf"), "encrypted"),
            (include_bytes!("scan.pdf"), "needs OCR"),
            (b"Dear tenant", "is no PDF"),
        ] {
            folder.write("lease.pdf", content);
            assert_fails(folder.read("PDFExtractor", "lease.pdf").await, ErrorKind::Tool, why);
        }
    }
}
