renamed::axon! {
    flow Launder(report: Document) -> FactualClaim {
        step Judge { given: report  ask: "Is the firm sound?"  output: Opinion }
        step Brief { given: Judge  ask: "Put it in one line."  output: Summary }
        step State { given: Brief  ask: "State it."  output: FactualClaim }
    }
}

fn main() {
    let _ = launder("a report");
}
