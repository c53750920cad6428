//! The trace page in a real browser.

use std::process::Command;

use axon_mock::{Api, MockServer, Reply};
use serde_json::json;

use crate::lease;

/// Tries to leave an attribute and each element that it might stand in, and to make a new one.
const MARKUP: &str =
    r#"'"></title></style></svg></div><img id=planted src=x><script>document.title="ran"</script>"#;

#[test]
#[ignore = "needs Chromium, at the path in CHROMIUM"]
fn markup_from_a_model_or_a_document_stays_text() {
    let server = MockServer::start(Api::Compat, |request| {
        let tenant = json!({"claim": MARKUP, "quote": MARKUP});
        match request.text() {
            text if !text.contains("Who rents") => Reply::value(MARKUP),
            text if text.contains("first try") => {
                Reply::value(json!({"tenant": tenant, "rent": 9}))
            }
            _ => Reply::value(json!({"tenant": tenant, "rent": format!("first try {MARKUP}")})),
        }
    });
    let folder = lease::folder().with("<u>.txt", MARKUP).on(&server);
    folder.axon("run lease.axon -a lease=@<u>.txt -m compat/<u>m --trace").exits(0);
    folder.axon("trace lease.trace.json --html page.html").exits(0);

    let output = Command::new(std::env::var("CHROMIUM").expect("CHROMIUM is not set"))
        .args(["--headless", "--disable-gpu", "--no-first-run", "--dump-dom"])
        .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
        .args(std::env::var("CHROMIUM_FLAG"))
        .arg(format!("--user-data-dir={}", folder.path("profile").display()))
        .arg(folder.path("page.html"))
        .output()
        .unwrap();
    // The browser writes out the tree that it built: an element with `<`, and text with `&lt;`.
    let tree = String::from_utf8(output.stdout).unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(tree.contains("<title>ReadLease · AXON trace</title>"), "{tree}{stderr}");
    for element in ["<img", "<script", "<u>"] {
        assert!(!tree.contains(element), "{element} in {tree}");
    }
    let as_text = MARKUP.replace('<', "&lt;").replace('>', "&gt;");
    for holder in ["</span>{}</mark>", "<span class=\"string\">{}</span>", "\">{}</a>", "\n{}\n"] {
        assert!(tree.contains(&holder.replace("{}", &as_text)), "no {holder} in {tree}");
    }
}
