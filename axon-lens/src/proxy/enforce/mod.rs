//! The enforce mode: a call with `x-axion-schema` gets a reply that fits the schema, or an error.

mod edit;
mod events;
mod schema;

use std::sync::Arc;

use axon_runtime::decode::Shape;
use axum::Json;
use axum::body::{Body, to_bytes};
use axum::http::header::{
    ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderName,
};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::encoding::{Encoding, MAX_BYTES};
use super::problem::{Answer, Problem};
use super::recorder::Call;
use super::reply::Reply;
use super::upstream::Destination;
use super::{Lens, crypto, forward};
use edit::Ending;

pub const SCHEMA: HeaderName = HeaderName::from_static("x-axion-schema");
const MAX_ATTEMPTS: usize = 3;

pub async fn run(
    lens: &Arc<Lens>,
    destination: &Destination,
    mut headers: HeaderMap,
    call: Call,
    schema: &HeaderValue,
) -> Answer {
    let schema = schema::read(schema.as_bytes())
        .map_err(|why| Problem::bad_request(format!("x-axion-schema {why}")))?;
    let mut request: Value = serde_json::from_slice(&call.encoding.unpack(&call.body))
        .map_err(|error| Problem::bad_request(format!("the request is not JSON: {error}")))?;
    let wants_usage = request["stream_options"]["include_usage"] == true;
    let stream = (request["stream"] == true).then_some(events::Options { wants_usage });
    edit::ask_for(call.api, &mut request, &schema).map_err(Problem::bad_request)?;
    for name in [ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH] {
        headers.remove(name);
    }
    let mut enforcer = Enforcer { lens, destination, headers, call, stream, attempts: 0 };
    let reply = enforcer.reply(request, &Shape::new(&schema)).await;
    Ok(([("x-axion-enforce-attempts", enforcer.attempts)], reply).into_response())
}

struct Enforcer<'a> {
    lens: &'a Lens,
    destination: &'a Destination,
    headers: HeaderMap,
    call: Call,
    stream: Option<events::Options>,
    attempts: usize,
}

impl Enforcer<'_> {
    async fn reply(&mut self, mut request: Value, shape: &Shape) -> Answer {
        let (api, mut usage) = (self.call.api, Value::Null);
        loop {
            self.attempts += 1;
            let call = Call {
                body: request.to_string().into(),
                encoding: Encoding::Plain,
                ..self.call.clone()
            };
            let sent = self
                .destination
                .request(Method::POST, self.headers.clone())
                .body(call.body.clone());
            let response = forward::send(sent).await?.map(Body::new);
            if !response.status().is_success() {
                return Ok(response);
            }
            let (head, body) = response.into_parts();
            let body = to_bytes(body, MAX_BYTES).await.map_err(|error| {
                Problem::bad_gateway(format!("the upstream's reply broke off: {error}"))
            })?;
            let body = Encoding::of(&head.headers).unpack(&body);
            self.lens.recorder.record(&self.lens.store, call, Encoding::Plain, body.clone());

            let mut json: Value = serde_json::from_slice(&body).unwrap_or_default();
            let has_calls = Reply::whole(api, &json).calls().next().is_some();
            let ending = edit::ending(api, &json, has_calls).ok_or_else(|| {
                Problem::bad_gateway("the upstream's reply is not in its API's format")
            })?;
            edit::add_counts(&mut usage, &json["usage"]);
            let answer = edit::answer(api, &json);
            let errors: Vec<String> = match ending {
                Ending::NoAnswer => Vec::new(),
                Ending::CutOff => vec!["the reply was cut off by the limit on tokens".into()],
                Ending::Answered => match shape.decode(&answer) {
                    Ok(decoded) => {
                        edit::replace_answer(
                            api,
                            &mut json,
                            &decoded.value.to_string(),
                            &format!("axion-pv-{}", crypto::uuid()),
                        );
                        Vec::new()
                    }
                    Err(error) => error.violations().iter().map(ToString::to_string).collect(),
                },
            };
            if errors.is_empty() {
                json["usage"] = usage;
                return Ok(self.deliver(head.headers, &json));
            }
            if self.attempts == MAX_ATTEMPTS {
                let message = format!("no reply fitted the schema in {MAX_ATTEMPTS} attempts");
                let error = json!({ "error": { "message": message, "errors": errors, "attempts": MAX_ATTEMPTS } });
                return Ok((StatusCode::UNPROCESSABLE_ENTITY, Json(error)).into_response());
            }
            edit::ask_again(api, &mut request, &answer, &errors);
        }
    }

    fn deliver(&self, mut headers: HeaderMap, json: &Value) -> Response {
        let (kind, body) = match self.stream {
            Some(options) => ("text/event-stream", events::stream(self.call.api, json, options)),
            None => ("application/json", json.to_string()),
        };
        headers.remove(CONTENT_LENGTH);
        headers.remove(CONTENT_ENCODING);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        (headers, body).into_response()
    }
}
