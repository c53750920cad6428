//! The read API.

use reqwest::Method;
use serde_json::{Value, json};

use crate::setup::{Lens, TOKEN, each, expect, read_until};

/// Every page of a list, following the cursors.
async fn pages(lens: &Lens, path: &str, list: &str, pointer: &str) -> Value {
    let (mut pages, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(next) = cursor {
        let page = lens.read(&format!("{path}&cursor={next}")).await;
        pages.push(each(&page[list], pointer));
        cursor = page["nextCursor"].as_str().map(Into::into);
    }
    pages.into()
}

#[tokio::test]
async fn beliefs_decay_on_reading_and_batches_do_not() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    for text in ["I assume so.", "Nothing here.", "Hello.\nI assume not."] {
        lens.say("s", text).await;
    }
    let read = lens.read("/api/beliefs/s").await;
    assert_eq!(each(&read["beliefs"], "/confidence"), json!([0.5 * 0.81, 0.5]));
    let belief = &read["beliefs"][1];
    let expected = json!({
        "id": belief["id"], "sessionId": "s", "type": "assumption", "belief": "I assume not",
        "confidence": 0.5, "line": 2, "timestamp": belief["timestamp"].as_u64().unwrap(), "rawText": "",
    });
    assert_eq!(*belief, expected);
    let export = lens.read("/api/sessions/s/export/json").await;
    assert_eq!(export["beliefs"], read["beliefs"]);
    assert_eq!(each(&export["batches"], "/beliefs/0/confidence"), json!([0.5, null, 0.5]));
}

#[tokio::test]
async fn an_unknown_session_is_empty_or_not_found() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    assert_eq!(
        lens.read("/api/beliefs/x").await,
        json!({"sessionId": "x", "beliefs": [], "actions": []})
    );
    let zeros = json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0});
    assert_eq!(
        lens.read("/api/sessions/x/usage").await,
        json!({"sessionId": "x", "usage": zeros, "calls": 0})
    );
    assert_eq!(lens.read("/api/ready").await, json!({"ok": true, "registry": "up"}));
    for path in ["x", "x/export/json", "x/export/markdown"] {
        expect(404, lens.get(&format!("/api/sessions/{path}"))).await;
    }
    expect(400, lens.get("/api/beliefs/")).await;
}

#[tokio::test]
async fn sessions_come_in_pages_latest_first() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    for number in (0..22).chain([0]) {
        lens.say(&number.to_string(), "Hello.").await;
    }
    let ids: Vec<_> =
        [0].into_iter().chain((1..22).rev()).map(|number| number.to_string()).collect();
    let expected = json!([ids[..20], ids[20..]]);
    assert_eq!(pages(&lens, "/api/sessions?", "sessions", "/id").await, expected);
    assert_eq!(pages(&lens, "/api/export/all?", "sessions", "/sessionId").await, expected);
    assert_eq!(each(&lens.read("/api/sessions?cursor=junk").await["sessions"], "/id"), expected[0]);
}

#[tokio::test]
async fn search_filters_and_pages_with_cursors_of_its_own() {
    let (lens, _upstream) = Lens::echoing(&[("AXION_SEARCH_MAX_SESSION_SCANS", "2")]).await;
    lens.say("a", "I'll see the CAFÉ 1. I assume café 2. I'll skip 100%.").await;
    lens.say("a", "Hello.").await;
    lens.say("b", "I'll see café 3.").await;
    lens.say("c", "I'll see café 4.").await;
    let search = async |query: &str| {
        pages(&lens, &format!("/api/search?{query}"), "results", "/belief/belief").await
    };
    let [one, two, three, four] =
        ["I'll see the CAFÉ 1", "I assume café 2", "I'll see café 3", "I'll see café 4"];
    assert_eq!(search("q=Café").await, json!([[four, three], [two, one]]));
    assert_eq!(search("q=café&limit=1").await, json!([[four], [three], [two], [one]]));
    assert_eq!(search("q=café&type=assumption").await, json!([[], [two]]));
    assert_eq!(search("q=café&minConfidence=0.5&maxConfidence=0.75").await, json!([[], [one]]));
    assert_eq!(search("q=%25").await, json!([["I'll skip 100%"]]));

    let first = lens.get("/api/search?q=see").send().await.unwrap();
    assert_eq!(first.headers()["x-axion-scans"], "2");
    let cursor = lens.read("/api/search?q=see").await["nextCursor"].as_str().unwrap().to_owned();
    let (moved, altered) = (format!("q=caf&cursor={cursor}"), format!("q=see&cursor=9{cursor}"));
    for query in [
        "",
        "q=a&type=hunch",
        "q=a&limit=0",
        "q=a&minConfidence=NaN",
        "q=a&minConfidence=1&maxConfidence=0",
        &moved,
        &altered,
    ] {
        expect(400, lens.get(&format!("/api/search?{query}"))).await;
    }
}

#[tokio::test]
async fn live_events_are_for_one_session_and_raw_text_is_in_no_payload() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    lens.say("s", "I'll be early.").await;
    let mut live = lens
        .request(Method::GET, &format!("/api/sse/s?calls=1&readToken={TOKEN}"))
        .send()
        .await
        .unwrap();
    lens.say("other", "I'll be elsewhere.").await;
    lens.say("s", "A private remark. I'll be seen.").await;
    let events = read_until(&mut live, "inboundMessageCount").await;
    assert_eq!(events.matches("event: new-belief\ndata: {").count(), 1);
    assert!(
        events.contains("be seen")
            && !["early", "elsewhere", "private"].iter().any(|word| events.contains(word))
    );
    for path in [
        "beliefs/s",
        "sessions/s/export/json",
        "sessions/s/export/markdown",
        "export/all?includeRaw=1",
        "search?q=seen",
    ] {
        let body = expect(200, lens.get(&format!("/api/{path}"))).await;
        assert!(body.contains("be seen") && !body.contains("private"), "{body}");
    }
    assert_eq!(
        expect(200, lens.get("/api/sessions/s/export/json?includeRaw=1"))
            .await
            .matches("private")
            .count(),
        1
    );
    lens.stop().await;
    live.text().await.unwrap();
}

#[tokio::test]
async fn markup_stays_text_in_a_markdown_export_and_its_name() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    lens.say("<b>\"", "I'll add <img src=x> and [a](b) now.").await;
    let response = lens.get("/api/sessions/%3Cb%3E%22/export/markdown").send().await.unwrap();
    assert_eq!(
        response.headers()["content-disposition"],
        "attachment; filename=\"axion-session-_b__.md\""
    );
    assert_eq!(response.headers()["cache-control"], "no-store");
    let page = response.text().await.unwrap();
    for part in [
        "# Session \\<b\\>\"\n",
        "- Total: 120",
        r"- **intention** (0.80): I'll add \<img src=x\> and \[a\](b) now",
    ] {
        assert!(page.contains(part), "{page}");
    }
}
