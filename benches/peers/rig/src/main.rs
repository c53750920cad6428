use rig::prelude::*;
use rig::providers::openai::OpenAI;
use work::types::Contract;

struct Rig(rig::Agent);

impl Rig {
    async fn read(&self, document: String) -> Contract {
        self.0.prompt_typed::<Contract>(document).await.unwrap().output
    }
}

impl work::Contender for Rig {
    fn new(_: String, _: String) -> Self {
        let model = OpenAI::from_env().unwrap().chat(work::MODEL);
        Self(AgentBuilder::new(model).preamble(work::QUESTION).build())
    }

    async fn extract(&self, document: String) -> usize {
        self.read(document).await.obligations.len()
    }

    async fn join(&self, document: String) -> usize {
        work::types::join(document, async |text| self.read(text).await).await
    }
}

fn main() {
    work::main::<Rig>();
}
