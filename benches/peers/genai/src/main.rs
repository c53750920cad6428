use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatOptions, ChatRequest, JsonSpec};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ModelSpec, ServiceTarget};
use work::types::Contract;

struct Genai {
    client: Client,
    model: ModelSpec,
    options: ChatOptions,
}

impl Genai {
    async fn read(&self, document: String) -> Contract {
        let request =
            ChatRequest::new(vec![ChatMessage::user(document)]).with_system(work::QUESTION);
        let reply =
            self.client.exec_chat(self.model.clone(), request, Some(&self.options)).await.unwrap();
        serde_json::from_str(reply.first_text().unwrap()).unwrap()
    }
}

impl work::Contender for Genai {
    fn new(base_url: String, key: String) -> Self {
        let model = ModelSpec::Target(ServiceTarget {
            model: ModelIden::from_static(AdapterKind::OpenAI, work::MODEL),
            endpoint: Endpoint::from_owned(base_url + "/"),
            auth: AuthData::Key(key),
        });
        let format = JsonSpec::new("contract", schemars::schema_for!(Contract).to_value());
        Self {
            client: Client::new().unwrap(),
            model,
            options: ChatOptions::default().with_response_format(format),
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
    work::main::<Genai>();
}
