//! The floor: reqwest and serde by hand, with no check but the types.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use work::types::Contract;

struct Floor {
    client: reqwest::Client,
    url: reqwest::Url,
    key: String,
    format: Json,
}

#[derive(Deserialize)]
struct Completion {
    choices: [Choice; 1],
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    content: String,
}

#[derive(serde::Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: [Json; 2],
    response_format: &'a Json,
}

impl Floor {
    async fn read(&self, document: String) -> Contract {
        let turn = |role: &str, content: String| {
            Json::from_iter([("role", role.to_owned()), ("content", content)])
        };
        let messages = [turn("system", work::QUESTION.into()), turn("user", document)];
        let body = Body { model: work::MODEL, messages, response_format: &self.format };
        let request = self.client.post(self.url.clone()).bearer_auth(&self.key).json(&body);
        let reply: Completion = request.send().await.unwrap().json().await.unwrap();
        serde_json::from_str(&reply.choices[0].message.content).unwrap()
    }
}

impl work::Contender for Floor {
    fn new(base_url: String, key: String) -> Self {
        let schema = json!({ "name": "contract", "schema": schemars::schema_for!(Contract) });
        let format = json!({ "type": "json_schema", "json_schema": schema });
        Self {
            client: reqwest::Client::new(),
            url: (base_url + "/chat/completions").parse().unwrap(),
            key,
            format,
        }
    }

    async fn extract(&self, document: String) -> usize {
        self.read(document).await.obligations.len()
    }

    async fn join(&self, document: String) -> usize {
        work::types::join(document, async |text| self.read(text).await).await
    }
}

fn main() {
    work::main::<Floor>();
}
