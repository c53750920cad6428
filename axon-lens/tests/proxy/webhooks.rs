//! The signed webhook and its queue.

use axum::http::StatusCode;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::setup::{Lens, Listener};

fn sending_to(sink: &Listener) -> [(&str, &str); 3] {
    [
        ("AXION_BELIEF_WEBHOOK_URL", &sink.url),
        ("AXION_WEBHOOK_SECRET", " secret\n"),
        ("AXION_WEBHOOK_MAX_QUEUED", "3"),
    ]
}

async fn next_payload(sink: &mut Listener) -> Value {
    serde_json::from_slice(&sink.next().await.1).unwrap()
}

#[tokio::test]
async fn a_batch_is_signed_and_has_no_raw_text() {
    let mut sink = Listener::start(|_| "").await;
    let (lens, _upstream) = Lens::echoing(&sending_to(&sink)).await;
    lens.say("s", "A private remark. I'll go.").await;
    let (head, body) = sink.next().await;
    let mac =
        Hmac::<sha2::Sha256>::new_from_slice(b"secret").unwrap().chain_update(&body).finalize();
    let signature: String = mac.into_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(head.headers["x-axion-signature"], format!("sha256={signature}"));
    assert_eq!(head.headers["user-agent"], "axion-webhook/0.1.0");
    assert_eq!(head.headers["x-axion-session"], "s");

    let payload: Value = serde_json::from_slice(&body).unwrap();
    let (id, time) = (&payload["beliefs"][0]["id"], payload["timestamp"].as_u64().unwrap());
    let belief = json!({"id": id, "sessionId": "s", "type": "intention", "belief": "I'll go", "confidence": 0.8, "line": 1, "timestamp": time});
    let expected = json!({
        "spec": "axion.belief_batch.v1", "sessionId": "s", "timestamp": time, "callsInSession": 1,
        "beliefs": [belief], "actions": [], "redactions": 0, "provider": "openai", "modelName": "m",
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}, "inboundMessageCount": 1,
    });
    assert_eq!(payload, expected);
}

#[tokio::test]
async fn the_queue_is_bounded_and_survives_a_restart() {
    let mut down = Listener::start(|_| StatusCode::SERVICE_UNAVAILABLE).await;
    let (lens, upstream) = Lens::echoing(&sending_to(&down)).await;
    lens.say("s", "Hello.").await;
    let (first, second) = (down.next().await.0, down.next().await.0);
    assert_eq!(first.headers["x-axion-delivery"], second.headers["x-axion-delivery"]);
    for _ in 0..4 {
        lens.say("s", "Hello.").await;
    }
    let totals = &lens.read("/api/status").await["webhooks"];
    assert_eq!(
        [&totals["queued"], &totals["dropped"], &totals["lastError"]],
        [&json!(3), &json!(2), &json!("HTTP 503 Service Unavailable")]
    );

    let mut up = Listener::start(|_| "").await;
    let _lens =
        Lens::start_in(lens.stop().await, &upstream.base_url(), &sending_to(&up)).await.unwrap();
    for call in 3..=5 {
        assert_eq!(next_payload(&mut up).await["callsInSession"], call);
    }
}

#[tokio::test]
async fn a_body_that_the_sink_rejects_makes_way_after_three_tries() {
    let mut sink = Listener::start(|body| {
        if String::from_utf8_lossy(body).contains("poison") {
            StatusCode::BAD_REQUEST
        } else {
            StatusCode::OK
        }
    })
    .await;
    let (lens, _upstream) =
        Lens::echoing(&[sending_to(&sink)[0], ("AXION_WEBHOOK_ALLOW_UNSIGNED", "true")]).await;
    for session in ["poison", "a", "b"] {
        lens.say(session, "Hello.").await;
    }
    for session in ["poison", "poison", "poison", "a", "b"] {
        assert_eq!(next_payload(&mut sink).await["sessionId"], session);
    }
    let totals = &lens.read("/api/status").await["webhooks"];
    assert!(
        totals["rejected"] == 1 && totals["failedAttempts"] == 3 && totals["delivered"] != 0,
        "{totals}"
    );
}
