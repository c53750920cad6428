fn wrong_signature(_: &Total) -> bool {
    true
}

renamed::axon! {
    type Total { cents: Integer } where self::wrong_signature
    type Label where self::missing
}

fn main() {}
