#![deny(warnings)]

renamed::axon! {
    flow Rate(essay: Document) -> Verdict { step Judge { ask: "Rate it." } }
}

renamed::axon! {
    #![allow(W0301)]
    flow Mark(essay: Document) -> Grade { step Judge { ask: "Mark it." } }
}

fn main() {}
