renamed::axon! {
    type Stars(1..5)
    flow Publish(claim: FactualClaim, stars: Stars) -> FactualClaim { return claim }
}

fn out_of_range() -> Stars {
    Stars(9)
}

fn main() {
    let view = renamed::Opinion::new("It seems sound.");
    let _ = publish(view.as_str(), out_of_range());
}
