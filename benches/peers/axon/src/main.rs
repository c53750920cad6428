use axon::{Executor, HostedModel, Provider, axon};

axon! {
    type Party { name: String, role: String }
    type Obligation { party: String, action: String, days: Integer?, risk: RiskScore }
    type Contract { title: String, parties: List<Party>, obligations: List<Obligation> }

    intent Read {
        given: Document
        ask: "List the parties to this contract and what each must do."
        output: Contract
    }

    flow Extract(document: Document) -> Contract {
        step Only { given: document  apply: Read }
    }

    flow Join(document: Document) -> Contract {
        step A { given: document  apply: Read }
        step B { given: document  apply: Read }
        step C { given: document  apply: Read }
        let titles = "${A.output.title} ${B.output.title} ${C.output.title}"
        step All { given: titles  apply: Read }
    }
}

struct Axon(Executor);

impl work::Contender for Axon {
    fn new(base_url: String, key: String) -> Self {
        let model =
            HostedModel::new(Provider::Compat).model(work::MODEL).base_url(base_url).api_key(key);
        // The peers have no cap, so all our flows must be in flight too.
        Self(Executor::new(model.max_concurrency(1000)))
    }

    async fn extract(&self, document: String) -> usize {
        extract(document).on(&self.0).await.unwrap().obligations.len()
    }

    async fn join(&self, document: String) -> usize {
        join(document).on(&self.0).await.unwrap().obligations.len()
    }
}

fn main() {
    work::main::<Axon>();
}
