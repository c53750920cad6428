//! What only one provider does.

use super::*;

fn of_length(bytes: usize) -> ModelRequest {
    saying(vec![Part::Text("word".repeat(bytes / 4).into())])
}

fn windows(rig: &Rig) -> Vec<u64> {
    rig.server.requests().iter().map(|r| r.body["options"]["num_ctx"].as_u64().unwrap()).collect()
}

#[tokio::test]
async fn ollamas_context_grows_to_fit_the_prompt_and_no_prompt_is_cut() {
    let rig = Rig::answering(Api::Ollama);
    for bytes in [40, 40_000, 40] {
        assert_eq!(rig.call(of_length(bytes)).await.unwrap().model, "ollama/mock");
    }
    assert_eq!(windows(&rig), [4096, 16_384, 16_384]);
    let error = rig.call(of_length(200_000)).await.unwrap_err();
    assert_eq!(error.fault, ModelFault::InputTooLong);
    assert!(error.message.contains("32768 tokens"), "{error}");
}

#[tokio::test]
async fn ollama_is_asked_again_when_the_guess_at_the_context_was_short() {
    let cut_by_an_old_server = Reply::text("wrong").tokens(8192, 0, 5);
    let out_of_room = Reply::text("wro").tokens(16_000, 0, 384).cut_off();
    let script = [Fault::TooLong.into(), cut_by_an_old_server, out_of_room, Reply::text("right")];
    let rig = Rig { streams: true, ..Rig::new(Api::Ollama, &script) };
    assert_eq!((rig.ask().await.unwrap().content, rig.shown()), ("right".into(), "right".into()));
    assert_eq!(windows(&rig), [4096, 8192, 16_384, 32_768]);
}

#[tokio::test]
async fn ollama_says_how_to_get_a_missing_model() {
    let error = Rig::answering(Api::Ollama).with(|model| model.model("missing")).ask().await;
    assert!(error.unwrap_err().message.contains("`ollama pull missing`"));
}

fn completion(message: Json, prompt_tokens: u64) -> Fault {
    raw_json(
        200,
        &json!({
            "choices": [{ "message": message, "finish_reason": "stop" }],
            "system_fingerprint": "fp_ollama",
            "usage": { "prompt_tokens": prompt_tokens, "prompt_tokens_details": null },
        }),
    )
}

#[tokio::test]
async fn compat_notices_that_ollama_cut_the_prompt() {
    for (bytes, tokens, cut) in [(20_000, 4096, true), (90_000, 30, true), (12_000, 3000, false)] {
        let rig = Rig::new(Api::Compat, &[completion(json!({ "content": "yes" }), tokens)]);
        let fault = rig.call(of_length(bytes)).await.err().map(|error| error.fault);
        assert_eq!(fault, cut.then_some(ModelFault::InputTooLong));
    }
}

#[tokio::test]
async fn compat_reads_content_in_parts_and_calls_without_ids() {
    let call = |n| json!({ "function": { "name": "add", "arguments": { "n": n } } });
    let content =
        json!([{ "type": "thinking", "thinking": "hm" }, { "type": "text", "text": "yes" }]);
    let message = json!({ "content": content, "tool_calls": [call(1), call(2)] });
    let response = Rig::new(Api::Compat, &[completion(message, 9)]).ask().await.unwrap();
    let arguments = response.tool_calls.iter().map(|call| call.arguments.as_str());
    assert!(response.content == "yes" && arguments.eq([r#"{"n":1}"#, r#"{"n":2}"#]));
}

#[tokio::test]
async fn a_filter_that_answers_with_an_error_is_a_refusal() {
    let error = json!({ "error": { "code": "content_filter", "message": "It was filtered." } });
    let response = Rig::new(Api::Compat, &[raw_json(400, &error)]).ask().await.unwrap();
    assert!(response.stop == Stop::Refused && response.content.contains("It was filtered."));
}

#[tokio::test]
async fn anthropic_is_asked_again_when_it_failed_to_keep_to_the_schema() {
    let failed = json!({
        "content": [{ "type": "text", "text": "wrong" }],
        "stop_reason": "schema_enforcement_failed",
        "usage": { "input_tokens": 7, "output_tokens": 1 },
    });
    let rig = Rig::new(Api::Anthropic, &[raw_json(200, &failed).into(), Reply::text("right")]);
    let response = rig.ask().await.unwrap();
    assert_eq!((response.content.as_str(), response.usage.input_tokens), ("right", 107));
}

#[tokio::test]
async fn gemini_goes_on_with_a_reply_that_it_paused() {
    let paused = json!({
        "candidates": [{
            "content": { "parts": [{ "text": "first " }] },
            "finishReason": "CONTINUATION",
            "continuationToken": "bW9yZQ==",
        }],
        "usageMetadata": { "promptTokenCount": 7 },
    });
    let rig = Rig::new(Api::Gemini, &[raw_json(200, &paused).into(), Reply::text("second")]);
    let response = rig.ask().await.unwrap();
    assert_eq!((response.content.as_str(), response.usage.input_tokens), ("first second", 107));
    assert_eq!(rig.last_request().body["continuationToken"], "bW9yZQ==");
}

#[tokio::test]
async fn gemini_may_block_the_prompt_itself() {
    let blocked = raw_json(200, &json!({ "promptFeedback": { "blockReason": "OTHER" } }));
    let response = Rig::new(Api::Gemini, &[blocked]).ask().await.unwrap();
    assert_eq!((response.stop, response.content.as_str()), (Stop::Refused, "OTHER"));
}

#[tokio::test]
async fn a_lasting_fault_under_http_200_is_not_retried() {
    let failed = |code| json!({ "status": "failed", "error": { "code": code, "message": "No." } });
    let unsigned = json!({ "candidates": [{ "finishReason": "MISSING_THOUGHT_SIGNATURE" }] });
    let codes = ["image_too_large", "empty_image_file", "data_residency_mismatch"];
    let cases = codes.map(|code| (Api::OpenAi, failed(code)));
    for (api, body) in cases.into_iter().chain([(Api::Gemini, unsigned)]) {
        let rig = Rig::new(api, &[raw_json(200, &body)]);
        let fault = rig.ask().await.unwrap_err().fault;
        assert_eq!((fault, rig.server.request_count()), (ModelFault::BadRequest, 1), "{body}");
    }
}
