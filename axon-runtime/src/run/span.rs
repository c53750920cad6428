//! The span of a model call, with the attribute names of OpenTelemetry's GenAI conventions.

use serde_json::{Value as Json, json};
use tracing::Span;
use tracing::field::{Empty, debug};

use crate::model::{ModelError, ModelRequest, ModelResponse, Role, Stop, Usage};

pub(super) fn open(model: &str, request: &ModelRequest, with_text: bool) -> Span {
    // A chain goes by its first model.
    let first = model.split(',').next().unwrap_or(model);
    let (provider, model) = first.split_once('/').unwrap_or((first, first));
    let span = tracing::info_span!(
        "chat",
        otel.name = format!("chat {model}"),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = if provider == "gemini" { "gcp.gemini" } else { provider },
        gen_ai.request.model = model,
        gen_ai.request.temperature = request.temperature,
        gen_ai.request.max_tokens = request.max_tokens.map(i64::from),
        gen_ai.response.model = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.input.messages = Empty,
        gen_ai.output.messages = Empty,
        "error.type" = Empty,
        axon.attempt = i64::from(request.attempt),
    );
    if with_text && !span.is_disabled() {
        let turns = request.messages.iter().map(|turn| message(turn.role, &turn.text()));
        span.record("gen_ai.input.messages", turns.collect::<Json>().to_string());
    }
    span
}

pub(super) fn close(span: &Span, outcome: &Result<ModelResponse, ModelError>, with_text: bool) {
    match outcome {
        _ if span.is_disabled() => {}
        Ok(response) => record_reply(span, response, with_text),
        Err(error) => {
            span.record("otel.status_code", "error").record("error.type", debug(error.fault));
            record_usage(span, error.usage);
        }
    }
}

fn record_reply(span: &Span, response: &ModelResponse, with_text: bool) {
    let reason = match response.stop {
        Stop::Finished if response.tool_calls.is_empty() => "stop",
        Stop::Finished => "tool_call",
        Stop::CutOff => "length",
        Stop::Refused => "content_filter",
    };
    span.record("gen_ai.response.model", response.model.split_once('/').map(|(_, model)| model));
    span.record("gen_ai.response.finish_reasons", json!([reason]).to_string());
    record_usage(span, response.usage);
    if with_text {
        let mut turn = message(Role::Assistant, &response.said());
        turn["finish_reason"] = reason.into();
        span.record("gen_ai.output.messages", json!([turn]).to_string());
    }
}

fn record_usage(span: &Span, usage: Usage) {
    // OpenTelemetry's integers are signed; an unsigned one would be exported as a string.
    let signed = |tokens: u64| i64::try_from(tokens).unwrap_or(i64::MAX);
    span.record("gen_ai.usage.input_tokens", signed(usage.input_tokens));
    span.record("gen_ai.usage.cache_read.input_tokens", signed(usage.cached_tokens));
    span.record("gen_ai.usage.output_tokens", signed(usage.output_tokens));
}

fn message(role: Role, text: &str) -> Json {
    json!({ "role": role, "parts": [{ "type": "text", "content": text }] })
}
