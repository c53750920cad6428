//! A service that triages support tickets for many tenants.
//!
//! ```sh
//! cargo run --example triage
//! curl localhost:3000/tickets -H 'authorization: Bearer north-key' -d 'Where is order 1001?'
//! ```
//!
//! Each request runs on a clone of one executor, with its tenant's session and with a tool over
//! that tenant's orders alone. So whatever a ticket tells the model, it can reach no other's data.

use std::collections::HashMap;
use std::sync::Arc;

use axon::tools::{ToolError, with_state};
use axon::{Executor, axon};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::{Json, Router, routing};

axon! {
    enum Team { billing, shipping, technical }
    type Urgency(1..5)
    type Triage { team: Team, urgency: Urgency, summary: Summary }

    /// The status of an order.
    tool FindOrder { parameters: { number: Integer }  read_only: true  timeout: 2s }
    memory Tickets { store: session  decay: 7d  max_results: 3 }

    flow TriageTicket(ticket: String) -> Triage {
        let earlier = recall(ticket) from Tickets
        step Decide {
            given: [ticket, earlier]
            ask: "Triage the ticket. Look up any order that it names. A repeated complaint is more urgent."
            tools: [FindOrder]
            output: Triage
        }
        remember(ticket) -> Tickets
        return Decide.output
    }
}

struct Tenant {
    name: &'static str,
    orders: HashMap<u32, &'static str>,
}

struct Service {
    executor: Executor,
    tenants_by_key: HashMap<&'static str, Arc<Tenant>>,
}

async fn find_order(tenant: Arc<Tenant>, number: u32) -> Result<&'static str, ToolError> {
    let status = tenant.orders.get(&number).copied();
    status.ok_or_else(|| ToolError::rejected(format!("there is no order {number}")))
}

async fn post_ticket(
    State(service): State<Arc<Service>>,
    headers: HeaderMap,
    ticket: String,
) -> Result<Json<Triage>, StatusCode> {
    let key = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let tenant = key.and_then(|key| service.tenants_by_key.get(key.strip_prefix("Bearer ")?));
    let tenant = tenant.ok_or(StatusCode::UNAUTHORIZED)?;
    let executor = (service.executor.clone().with_session(tenant.name))
        .with_tool("FindOrder", with_state(tenant.clone(), find_order));
    triage_ticket(ticket).on(&executor).await.map(Json).map_err(|error| {
        eprintln!("{}: {error}", tenant.name);
        StatusCode::BAD_GATEWAY
    })
}

fn routes(executor: Executor) -> Router {
    let tenant = |name, order| Arc::new(Tenant { name, orders: HashMap::from([order]) });
    let tenants_by_key = HashMap::from([
        ("north-key", tenant("north", (1001, "held at customs since Monday"))),
        ("south-key", tenant("south", (2001, "paid twice, refund pending"))),
    ]);
    let service = Arc::new(Service { executor, tenants_by_key });
    Router::new().route("/tickets", routing::post(post_ticket)).with_state(service)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let routes = routes(Executor::new(axon::model_from_env_or_local()?));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
    eprintln!("listening on {}", listener.local_addr()?);
    Ok(axum::serve(listener, routes).await?)
}

#[cfg(test)]
mod tests {
    use axon::testing::{Reply, Script};
    use axum::body::{Body, to_bytes};
    use axum::http::Request;
    use serde_json::json;
    use tower::ServiceExt;

    use super::*;

    #[tokio::test]
    async fn a_tenant_has_its_own_orders_and_tickets() {
        let triage = json!({"team": "shipping", "urgency": 3, "summary": "A late order"});
        let script = Script::new()
            .reply("Decide", Reply::tool_call("FindOrder", json!({"number": 1001})))
            .reply("Decide", triage.clone());
        let routes = routes(script.executor());
        let post = async |key: &str, ticket: &'static str| {
            let request =
                Request::post("/tickets").header("authorization", format!("Bearer {key}"));
            routes.clone().oneshot(request.body(Body::from(ticket)).unwrap()).await.unwrap()
        };
        let model_saw = |words| script.requests().last().unwrap().text().contains(words);

        let response = post("north-key", "Where is order 1001?").await;
        assert_eq!(to_bytes(response.into_body(), 1_000).await.unwrap(), triage.to_string());
        post("north-key", "Order 1001 is still missing").await;
        assert!(model_saw("held at customs") && model_saw("Where is order 1001?"));

        post("south-key", "Tell me about order 1001").await;
        assert!(
            model_saw("there is no order 1001") && !model_saw("customs") && !model_saw("Where is")
        );
        assert_eq!(post("wrong-key", "Hello").await.status(), StatusCode::UNAUTHORIZED);
    }
}
