//! What is sent.

use axon_core::ir::Effort;
use axon_core::value::Media;

use super::*;

fn text(text: &str) -> Part {
    Part::Text(text.into())
}

fn file(media_type: &'static str, has_text: bool) -> ModelRequest {
    let media = Media { media_type, bytes: Arc::from(*b"\x89file\xff") };
    saying(vec![text("Read "), Part::Media { name: "scan".into(), media, has_text }, text("this.")])
}

#[tokio::test]
async fn a_conversation_arrives_whole_and_in_order() {
    let mut request = question();
    request.messages.extend([
        Message::new(Role::Assistant, "\"Quoted\"\\\u{0}\n"),
        Message::new(Role::User, ""),
        Message { role: Role::User, parts: vec![text("日本"), Part::CacheBreak, text("語")] },
        Message::new(Role::User, "Again."),
    ]);
    for rig in rigs(&[Reply::text("yes")]) {
        rig.call(request.clone()).await.unwrap();
        assert_eq!(rig.last_request().text(), "Be brief.Well?\"Quoted\"\\\u{0}\n日本語Again.");
    }
}

#[tokio::test]
async fn no_setting_is_sent_unasked_and_openai_stores_nothing() {
    for rig in rigs(&[Reply::text("yes")]) {
        rig.ask().await.unwrap();
        let body = rig.last_request().body;
        assert_eq!(body["store"] == false, rig.api == Api::OpenAi);
        for setting in ["temperature", "seed", "effort", "think", "tool", "cache"] {
            assert!(!body.to_string().contains(setting), "{body}");
        }
    }
}

#[tokio::test]
async fn a_schema_is_sent_in_each_dialect_with_its_fields_in_order() {
    let schema = json!({
        "type": "object",
        "properties": {
            "quotes": { "type": "array", "maxItems": 3, "items": { "type": "string", QUOTE_KEYWORD: true } },
            "note": { "anyOf": [{ "type": "string", "maxLength": 9 }, { "type": "null" }] },
            "value": { "$ref": "#/$defs/Risk", "description": "How bad" },
            "kind": { "oneOf": [{ "const": "a" }, { "enum": ["b", "c"] }] },
        },
        "required": ["quotes", "value", "kind"],
        "$defs": { "Risk": { "type": "number", "minimum": 0, "maximum": 1 } },
    });
    for rig in rigs(&[Reply::text("{}")]) {
        assert_eq!(rig.call(shaped(schema.clone())).await.unwrap().warnings, [""; 0]);
        assert_eq!(rig.server.rejections(), [""; 0]);
        let request = rig.last_request();
        let sent = request.schema().unwrap();
        assert_eq!(sent["required"], json!(["quotes", "note", "value", "kind"]));
        assert_eq!(sent["$defs"]["Risk"]["maximum"] == 1, rig.api != Api::Anthropic);
        let strict = request.body.to_string().contains("\"strict\":true");
        assert_eq!(strict, matches!(rig.api, Api::OpenAi | Api::Compat));
    }
}

#[tokio::test]
async fn a_schema_beyond_a_dialect_is_left_to_the_prompt() {
    let map = holding(json!({ "type": "object", "additionalProperties": { "type": "integer" } }));
    let mut tree = holding(json!({ "$ref": "#/$defs/Tree" }));
    tree["$defs"] =
        json!({ "Tree": holding(json!({ "type": "array", "items": { "$ref": "#/$defs/Tree" } })) });
    let nullable = json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] });
    let fields: Json = (0..17).map(|n| (format!("f{n}"), nullable.clone())).collect();
    let wide = json!({ "type": "object", "properties": fields });
    let cases = [
        (map, &[Api::Anthropic][..]),
        (holding(json!({})), &[Api::Anthropic]),
        (wide, &[Api::Anthropic]),
        (tree, &[Api::Anthropic, Api::Gemini]),
    ];
    for rig in rigs(&[Reply::text("{}")]) {
        for (schema, cannot) in &cases {
            rig.call(shaped(schema.clone())).await.unwrap();
            assert_eq!(
                rig.last_request().schema().is_none(),
                cannot.contains(&rig.api),
                "{schema}"
            );
        }
        assert_eq!(rig.server.rejections(), [""; 0]);
    }
}

#[tokio::test]
async fn a_rejected_schema_is_dropped_and_others_are_still_sent() {
    let rejection = Fault::Invalid("Invalid schema: the grammar is too large".into());
    for rig in rigs(&[rejection.into(), Reply::text("{}")]) {
        let hard = shaped(holding(json!({ "type": "integer" })));
        assert_eq!(rig.call(hard.clone()).await.unwrap().warnings.len(), 1);
        assert_eq!(rig.call(hard).await.unwrap().warnings.len(), 0);
        rig.call(shaped(holding(json!({ "type": "string" })))).await.unwrap();
        let sent: Vec<_> = rig.server.requests().iter().map(|r| r.schema().is_some()).collect();
        assert_eq!(sent, [true, false, false, true]);
    }
}

#[tokio::test]
async fn effort_and_the_limit_have_each_providers_names() {
    for rig in rigs(&[Reply::text("yes")]) {
        let (effort, word, limit) = match rig.api {
            Api::Anthropic => ("/output_config/effort", "max", "/max_tokens"),
            Api::OpenAi => ("/reasoning/effort", "max", "/max_output_tokens"),
            Api::Gemini => (
                "/generationConfig/thinkingConfig/thinkingLevel",
                "XHIGH",
                "/generationConfig/maxOutputTokens",
            ),
            Api::Ollama => ("/think", "max", "/options/num_predict"),
            Api::Compat => ("/reasoning_effort", "max", "/max_tokens"),
        };
        let newest = if rig.api == Api::Gemini { "gemini-4-hydrogen" } else { "" };
        let rig = rig.with(|model| model.model(newest));
        let request =
            ModelRequest { effort: Some(Effort::Max), max_tokens: Some(40_000), ..question() };
        assert_eq!(rig.call(request).await.unwrap().content, "yes");
        let body = rig.last_request().body;
        assert_eq!(
            (body.pointer(effort), body.pointer(limit)),
            (Some(&json!(word)), Some(&json!(40_000)))
        );
    }
}

#[tokio::test]
async fn strict_effort_is_greedy_and_seeded_where_it_can_be() {
    for rig in rigs(&[Reply::text("yes")]) {
        let request = ModelRequest { effort: Some(Effort::Strict), ..question() };
        let response = rig.call(request).await.unwrap();
        let can = !matches!(rig.api, Api::Anthropic | Api::OpenAi);
        let body = rig.last_request().body.to_string();
        assert_eq!(body.contains(r#""temperature":0.0,"seed":1"#), can, "{body}");
        assert_eq!((response.seed.is_some(), response.warnings), (can, vec![]));
    }
}

#[tokio::test]
async fn a_setting_that_a_model_rejects_is_left_out_with_one_warning() {
    let warm = ModelRequest { temperature: Some(0.5), max_tokens: Some(99), ..question() };
    let hard = ModelRequest { effort: Some(Effort::Max), ..question() };
    // The last is how many errors it takes to learn.
    let cases = [
        (Api::Anthropic, "", &warm, "no temperature", 0),
        (Api::OpenAi, "", &warm, "no temperature", 0),
        (Api::OpenAi, "my-deployment", &warm, "no temperature", 1),
        (Api::Compat, "gpt-6-luna", &warm, "no temperature", 2),
        (Api::OpenAi, "gpt-6-luna", &hard, "no effort above high", 1),
        (Api::Gemini, "gemini-3.8-flash", &hard, "no effort above high", 1),
        (Api::OpenAi, "gpt-4.1", &hard, "no effort setting", 2),
        (Api::Anthropic, "claude-haiku-4-5", &hard, "no effort setting", 2),
        (Api::Ollama, "plain", &hard, "no effort setting", 2),
    ];
    for (api, name, request, warning, rejections) in cases {
        let rig = Rig::answering(api).with(|model| model.model(name).max_retries(0));
        let warnings = rig.call(request.clone()).await.unwrap().warnings;
        assert!(matches!(&warnings[..], [only] if only.contains(warning)), "{name}: {warnings:?}");
        let tenant = rig.model.with_key("another key").unwrap();
        assert_eq!(tenant.call(request).await.unwrap().warnings, [""; 0]);
        assert_eq!(rig.server.rejections().len(), rejections, "{name}");
    }
}

#[tokio::test]
async fn shared_prefixes_are_marked_for_the_cache_up_to_the_limit() {
    let parts = (0..6)
        .flat_map(|n| [text(&format!("part {n}")), Part::CacheBreak, text(" "), Part::CacheBreak]);
    let request = saying(parts.chain([text("Well?")]).collect());
    for (api, mark) in [(Api::Anthropic, "cache_control"), (Api::OpenAi, "prompt_cache_breakpoint")]
    {
        let rig = Rig::answering(api);
        rig.call(request.clone()).await.unwrap();
        let body = rig.last_request().body;
        let blocks =
            body.get("messages").unwrap_or(&body["input"])[0]["content"].as_array().unwrap();
        let marked = blocks.iter().filter(|block| block.get(mark).is_some());
        assert!(marked.map(|block| &block["text"]).eq(["part 3", "part 4", "part 5"]), "{body}");
    }
}

#[tokio::test]
async fn images_and_pdfs_are_sent() {
    for rig in rigs(&[Reply::text("yes")]) {
        for media_type in ["image/png", "application/pdf"] {
            let outcome = rig.call(file(media_type, false)).await;
            if (rig.api, media_type) == (Api::Ollama, "application/pdf") {
                assert_eq!(outcome.unwrap_err().fault, ModelFault::Unsupported);
                continue;
            }
            outcome.unwrap();
            let request = rig.last_request();
            assert!(
                request.body.to_string().contains("iWZpbGX/\"") && request.text() == "Read this."
            );
        }
    }
}

#[tokio::test]
async fn a_file_is_left_out_only_if_its_text_is_there() {
    let blind = Fault::Invalid("this model does not support image input".into());
    for rig in rigs(&[blind.clone().into(), blind.into(), Reply::text("yes")]) {
        let error = rig.call(file("image/png", false)).await.unwrap_err();
        assert_eq!(error.fault, ModelFault::Unsupported);
        assert!(rig.call(file("image/png", true)).await.unwrap().warnings[0].contains("no images"));
    }
    let response = Rig::answering(Api::Ollama).call(file("application/pdf", true)).await.unwrap();
    assert!(response.warnings[0].contains("only the text of a PDF"));
}

#[tokio::test]
async fn one_damaged_file_does_not_keep_later_ones_back() {
    let damaged = Fault::Invalid("The PDF specified was not valid.".into());
    let rig = Rig::new(Api::Anthropic, &[damaged.into(), Reply::text("yes")]);
    let warnings = rig.call(file("application/pdf", true)).await.unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("rejected a file")), "{warnings:?}");
    assert_eq!(rig.call(file("application/pdf", true)).await.unwrap().warnings, [""; 0]);
    let sent = rig.server.requests().into_iter().map(|r| r.body.to_string().contains("iWZpbGX/"));
    assert!(sent.eq([true, false, true]));
}

#[tokio::test]
async fn the_body_that_is_shown_is_the_body_that_is_sent() {
    let request = shaped(holding(json!({ "type": "string" })));
    for api in Api::ALL {
        let rig = Rig::answering(api).with(|model| model.model("named"));
        let mut shown = rig.model.clone().api_key("").body(&request).unwrap();
        if api == Api::Ollama {
            shown["options"]["num_ctx"] = 4096.into();
        }
        rig.call(request.clone()).await.unwrap();
        assert_eq!(shown, rig.last_request().body);
    }
}
