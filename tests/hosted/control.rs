//! What a caller chooses at run time.

use axon::providers::Provider;
use axon::{Conversation, ErrorKind};
use axon_mock::Fault;
use futures_util::future::try_join_all;
use serde_json::json;

use super::*;

axon! {
    mod chat;

    flow Answer(chat: Conversation) -> String {
        step Respond { given: chat  ask: "Answer the last question."  output: String }
    }
}

axon! {
    mod team;

    persona Lawyer { domain: ["leases"] }

    flow Draft(lease: Document) -> String {
        step Skim { given: lease  ask: "Skim it."  output: String }
        step Weigh use Lawyer { given: Skim  ask: "Weigh it."  output: String }
        step Write { given: Weigh  ask: "Write it."  output: String }
    }
}

axon! {
    mod tuned;

    context Warm { temperature: 0.7  max_tokens: 500 }

    flow Muse(topic: String) -> String effort: high {
        step Think { given: topic  ask: "Muse on it."  output: String }
    }

    flow Settle(topic: String) -> String effort: strict {
        step Think { given: topic  ask: "Settle it."  output: String }
    }
}

#[tokio::test]
async fn every_provider_runs_a_flow_with_its_own_structured_output() {
    for api in Api::ALL {
        let server = MockServer::scripted(api, [terms_reply()]);
        let executor = Executor::new(model(api, &server).model("chosen").header("x-team", "legal"));
        assert_eq!(read(LEASE).on(&executor).await.unwrap(), terms());
        let [request] = &server.requests()[..] else { panic!("not one request") };
        assert_eq!((request.model(), request.header("x-team")), ("chosen", Some("legal")));
        assert!(request.schema().is_some() && request.text().contains(LEASE), "{request:?}");
        assert_eq!(server.rejections(), [""; 0]);
    }
}

#[tokio::test]
async fn each_tenant_pays_with_its_own_key_even_in_a_spawned_task() {
    for api in Api::ALL {
        let server = MockServer::start(api, |request| Reply::value(request.key().unwrap()));
        let service = Executor::new(model(api, &server));
        let runs = (0..20).map(|tenant| {
            let executor = service.clone().with_key(&format!("tenant-{tenant}")).unwrap();
            async move {
                let lease = format!("The lease of tenant-{tenant}.");
                executor.scope(async { tokio::spawn(review(lease)).await }).await
            }
        });
        for (tenant, payer) in try_join_all(runs).await.unwrap().into_iter().enumerate() {
            assert_eq!(payer.unwrap(), format!("tenant-{tenant}"));
        }
        assert!(server.requests().iter().all(|sent| sent.text().contains(sent.key().unwrap())));
        assert_eq!(review(LEASE).on(&service).await.unwrap(), KEY);
    }
}

#[tokio::test]
async fn a_tenants_key_goes_to_no_other_server() {
    let [main, other] = [(); 2].map(|()| MockServer::start(Api::Compat, reviewer));
    let executor = Executor::new(model(Api::Compat, &main))
        .with_model_for("Parties", model(Api::Compat, &main).model("small"))
        .with_model_for("Risks", model(Api::Compat, &other));
    review(LEASE).on(&executor.with_key("tenant").unwrap()).await.unwrap();
    assert!(main.requests().iter().map(Request::key).eq([Some("tenant"); 2]));
    assert_eq!(other.requests()[0].key(), Some(KEY));
}

#[tokio::test]
async fn a_conversation_is_sent_as_turns() {
    let turns = Conversation::new().user("Who rents?").assistant("Ann Lee.").user("For how much?");
    for api in Api::ALL {
        let (server, executor) = scripted(api, [Reply::value("900")]);
        assert_eq!(chat::answer(&turns).on(&executor).await.unwrap(), "900");
        let body = server.requests().remove(0).body;
        let sent = ["messages", "input", "contents"].iter().find_map(|name| body[name].as_array());
        let role = |text| {
            let turn = sent.unwrap().iter().find(|turn| turn.to_string().contains(text));
            turn.unwrap()["role"].as_str().unwrap()
        };
        let assistant = if api == Api::Gemini { "model" } else { "assistant" };
        assert_eq!(["Who rents?", "Ann Lee.", "how much?"].map(role), ["user", assistant, "user"]);
    }
}

#[tokio::test]
async fn a_step_or_a_persona_may_have_a_model_of_its_own() {
    let apis = [Api::Gemini, Api::Anthropic, Api::OpenAi];
    let servers = apis.map(|api| MockServer::scripted(api, [Reply::value(api.name())]));
    let executor = Executor::new(model(apis[2], &servers[2]))
        .with_model_for("Draft.Skim", model(apis[0], &servers[0]))
        .with_model_for("Lawyer", model(apis[1], &servers[1]));
    let run = team::draft(LEASE).on(&executor).traced().await.unwrap();
    for (step, api) in ["Skim", "Weigh", "Write"].into_iter().zip(apis) {
        assert!(run.step(step).unwrap().response.as_ref().unwrap().model.starts_with(api.name()));
    }
    assert_eq!(servers.each_ref().map(MockServer::request_count), [1; 3]);
}

#[tokio::test]
async fn a_setting_that_the_model_rejects_gives_one_warning() {
    let (server, executor) = scripted(Api::Anthropic, [Reply::value("yes")]);
    let first = tuned::muse("rent").on(&executor).traced().await.unwrap().warnings;
    assert!(matches!(&first[..], [only] if only.message.contains("temperature")), "{first:?}");
    assert_eq!(tuned::muse("rent").on(&executor).traced().await.unwrap().warnings, []);
    let body = server.requests().remove(0).body;
    assert_eq!(
        (&body["max_tokens"], &body["output_config"]["effort"]),
        (&json!(500), &json!("high"))
    );
    assert_eq!(server.rejections(), [""; 0]);
}

#[tokio::test]
async fn strict_effort_repeats_a_stored_reply_within_a_session() {
    let folder = tempfile::tempdir().unwrap();
    let server = MockServer::start(Api::OpenAi, |request| Reply::value(request.number.to_string()));
    let executor = Executor::new(model(Api::OpenAi, &server)).with_reply_folder(folder.path());
    let other = executor.clone().with_session("other");
    for (executor, value, tokens) in
        [(&executor, "0", 120), (&other, "1", 120), (&executor, "0", 0)]
    {
        let run = tuned::settle("rent").on(executor).traced().await.unwrap();
        assert_eq!((run.value.as_str(), run.usage.total_tokens()), (value, tokens));
    }
}

#[tokio::test]
async fn a_spent_budget_starts_no_more_calls() {
    let (server, executor) = scripted(Api::Gemini, [Reply::value("yes")]);
    let error = team::draft(LEASE).on(&executor.clone().with_token_budget(200)).await.unwrap_err();
    assert_eq!((error.kind(), error.step()), (ErrorKind::BudgetSpent, "Write"));
    assert_eq!((error.usage().total_tokens(), server.request_count()), (240, 2));

    let each_run = executor.with_token_budget(360);
    for _ in 0..2 {
        team::draft(LEASE).on(&each_run).await.unwrap();
    }
}

#[tokio::test]
async fn a_deadline_ends_the_run_closes_its_request_and_keeps_the_usage() {
    let (server, executor) = scripted(Api::OpenAi, [Reply::value("yes"), Fault::Stall.into()]);
    let executor = executor.with_deadline(Duration::from_secs(2));
    let error = team::draft(LEASE).on(&executor).await.unwrap_err();
    assert_eq!((error.kind(), error.flow(), error.step()), (ErrorKind::Timeout, "Draft", "Weigh"));
    assert_eq!(error.usage().total_tokens(), 120);
    eventually(|| server.open_requests() == 0).await;
}

#[tokio::test]
async fn a_preview_is_the_request_that_a_run_sends() {
    for api in [Api::Anthropic, Api::OpenAi, Api::Gemini, Api::Compat] {
        let (server, executor) = scripted(api, [terms_reply()]);
        let previews = read(LEASE).on(&executor).preview().await.unwrap();
        assert_eq!(server.connection_count(), 0);
        read(LEASE).on(&executor).await.unwrap();
        assert_eq!(model(api, &server).body(&previews[0]).unwrap(), server.requests()[0].body);
    }
}

#[tokio::test]
async fn a_preview_shows_every_step_with_no_model() {
    let previews = review(LEASE).preview().await.unwrap();
    assert!(previews.iter().map(|request| &request.step).eq(["Parties", "Risks", "Advice"]));
    let body = HostedModel::new(Provider::Anthropic).api_key("").body(&previews[0]).unwrap();
    assert!(body.to_string().contains(LEASE));
}
