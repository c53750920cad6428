//! Spans and logs, and what must stay out of them.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use axon::ErrorKind;
use axon::model::ModelFault;
use axon::providers::Fallback;
use axon_mock::Fault;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::DefaultGuard;
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::*;

/// A span or an event, with the names of the spans around it.
#[derive(Debug, Clone)]
struct Entry {
    id: Option<Id>,
    path: String,
    fields: BTreeMap<&'static str, String>,
}

impl Visit for Entry {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.fields.insert(field.name(), value.to_owned());
    }
}

/// Keeps all that is logged on this thread, at every level and by every crate.
#[derive(Debug, Clone, Default)]
struct Log(Arc<Mutex<Vec<Entry>>>);

impl Log {
    fn start() -> (Self, DefaultGuard) {
        // With a sole subscriber, `tracing` lets another test's thread turn a span off for all.
        let _ = tracing::subscriber::set_global_default(Registry::default());
        let log = Self::default();
        (log.clone(), tracing::subscriber::set_default(Registry::default().with(log)))
    }

    fn calls(&self) -> Vec<Entry> {
        let is_call = |entry: &&Entry| entry.fields.contains_key("gen_ai.operation.name");
        self.0.lock().unwrap().iter().filter(is_call).cloned().collect()
    }
}

impl Layer<Registry> for Log {
    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let path: Vec<_> = context.span_scope(id).unwrap().from_root().map(|s| s.name()).collect();
        let mut entry = Entry { id: Some(id.clone()), path: path.join("/"), fields: [].into() };
        span.record(&mut entry);
        self.0.lock().unwrap().push(entry);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, Registry>) {
        let mut entries = self.0.lock().unwrap();
        values.record(entries.iter_mut().rfind(|entry| entry.id.as_ref() == Some(id)).unwrap());
    }

    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, Registry>) {
        let mut entry = Entry { id: None, path: String::new(), fields: [].into() };
        event.record(&mut entry);
        self.0.lock().unwrap().push(entry);
    }
}

#[tokio::test]
async fn a_call_has_a_span_with_the_genai_names() {
    let names =
        [(Api::Anthropic, "anthropic"), (Api::OpenAi, "openai"), (Api::Gemini, "gcp.gemini")];
    for (api, provider) in names {
        let (log, _guard) = Log::start();
        let server = MockServer::scripted(api, [terms_reply().tokens(100, 40, 20)]);
        read(LEASE).on(&Executor::new(model(api, &server).model("big"))).await.unwrap();
        let [call] = &log.calls()[..] else { panic!("{log:?}") };
        assert_eq!(call.path, "flow/step/chat");
        for (name, value) in [
            ("otel.name", "chat big"),
            ("otel.kind", "client"),
            ("gen_ai.operation.name", "chat"),
            ("gen_ai.provider.name", provider),
            ("gen_ai.request.model", "big"),
            ("gen_ai.response.model", "big"),
            ("gen_ai.response.finish_reasons", "[\"stop\"]"),
            ("gen_ai.usage.input_tokens", "100"),
            ("gen_ai.usage.cache_read.input_tokens", "40"),
            ("gen_ai.usage.output_tokens", "20"),
        ] {
            assert_eq!(call.fields.get(name).map(String::as_str), Some(value), "{name}");
        }
    }
}

#[tokio::test]
async fn a_failed_call_has_its_fault_and_its_usage_in_its_span() {
    let (log, _guard) = Log::start();
    let (_server, executor) = scripted(Api::OpenAi, [Reply::text(""), Fault::OutOfCredit.into()]);
    read(LEASE).on(&executor).await.unwrap_err();
    let fields = &log.calls()[0].fields;
    let names = ["error.type", "otel.status_code", "gen_ai.usage.input_tokens"];
    assert_eq!(names.map(|name| fields[name].as_str()), ["OutOfCredit", "error", "100"]);
}

#[tokio::test]
async fn a_chains_span_names_the_model_that_was_asked_and_the_one_that_answered() {
    let (log, _guard) = Log::start();
    let down = MockServer::scripted(Api::Anthropic, [Fault::OutOfCredit]);
    let up = MockServer::scripted(Api::OpenAi, [terms_reply()]);
    let chain =
        Fallback::new(model(Api::Anthropic, &down).model("first"))
            .or(model(Api::OpenAi, &up).model("second"));
    read(LEASE).on(&Executor::new(chain)).await.unwrap();
    let fields = &log.calls()[0].fields;
    let names = ["gen_ai.request.model", "gen_ai.response.model"];
    assert_eq!(names.map(|name| fields[name].as_str()), ["first", "second"]);
}

#[tokio::test]
async fn prompts_and_replies_are_logged_only_on_request() {
    for asked in [false, true] {
        let (log, _guard) = Log::start();
        let script = [Fault::Internal.into(), Reply::value("Ann Lee"), terms_reply()];
        let (_server, executor) = scripted(Api::Compat, script);
        let executor = if asked { executor.with_text_in_spans() } else { executor };
        read(LEASE).on(&executor).await.unwrap();
        let all = format!("{log:?}");
        assert_eq!([all.contains("Elm Row"), all.contains("Ann Lee")], [asked; 2], "{all}");
        let has = |name| log.calls().iter().all(|call| call.fields.contains_key(name));
        assert_eq!(["gen_ai.input.messages", "gen_ai.output.messages"].map(has), [asked; 2]);
    }
}

#[tokio::test]
async fn a_key_that_a_server_repeats_is_shown_nowhere() {
    const SECRET: &str = "sk-9d41c07be5";
    let said = format!("The key {SECRET} may not do that.");
    for api in Api::ALL {
        let (log, _guard) = Log::start();
        let mut shown = String::new();
        let filtered =
            serde_json::json!({ "error": { "code": "content_filter", "message": said } });
        let json = ("content-type", "application/json");
        let mut replies: Vec<Reply> = vec![
            Fault::Invalid(said.clone()).into(),
            Fault::raw(503, json, &said).into(),
            Fault::raw(400, json, filtered.to_string()).into(),
            Fault::raw(200, json, format!("{{\"usage\": {said:?}, \"status\": 1}}")).into(),
        ];
        replies.extend((api != Api::Ollama).then(|| Reply::refusal(&said)));
        for reply in replies {
            let server = MockServer::scripted(api, [reply]);
            let model = model(api, &server).api_key(SECRET).max_retries(1);
            let chain = Fallback::new(model.clone()).or(model.clone());
            shown += &format!("{model:?} {chain:?}");
            let executor = Executor::new(chain).with_key(SECRET).unwrap().with_text_in_spans();
            let error = read(LEASE).on(&executor).traced().await.unwrap_err();
            shown += &format!("{executor:?} {error} {error:?} {:?}", error.last_reply());
            shown += &serde_json::to_string(&(&error, error.trace().unwrap())).unwrap();
        }
        shown += &format!("{log:?}");
        assert!(shown.contains("The key [hidden] may not"));
        assert_eq!(shown.find(SECRET).map(|at| &shown[at.saturating_sub(200)..at]), None);
    }
}

#[tokio::test]
async fn a_key_follows_no_redirect() {
    let other = MockServer::scripted(Api::Compat, [terms_reply()]);
    let target = format!("{}/chat/completions", other.base_url());
    let (_server, executor) =
        scripted(Api::Compat, [Fault::raw(307, ("location", &target), "").into()]);
    let error = read(LEASE).on(&executor).await.unwrap_err();
    assert_eq!((error.kind(), other.connection_count()), (ErrorKind::Model(ModelFault::Setup), 0));
}
