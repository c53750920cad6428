//! A user's crate, which `.ci/release` builds outside the checkout.

use axon::testing::{Script, cited};

axon::axon! {
    import axon.personas.{LegalExpert}

    flow Rent(lease: Document) -> CitedFact { step Read { ask: "What is the rent?" } }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), axon::Error> {
    let script = Script::new()
        .reply("Read", cited("It is £700.", "£700 a month"))
        .reply("Read", cited("It is £950.", "£950 a month"));
    let fact = rent("The rent is £950 a month.").on(&script.executor()).await?;
    assert_eq!((fact.claim(), fact.citation().range.start), ("It is £950.", 12));
    assert!(axon::diagnostic::Code::NotAFact.explanation().contains("Opinion"));
    println!("{}", fact.citation());
    Ok(())
}
