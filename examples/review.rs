//! Three reviewers read a proposal at once, and their views are woven into one.
//!
//! `cargo run --example review --features local [FILE]`

use axon::{Document, Executor, axon};

axon! {
    persona Engineer { domain: ["reliability", "operations"]  tone: technical }
    persona Accountant { domain: ["costs", "contracts"]  tone: precise }
    persona Support { domain: ["customers", "support work"]  tone: friendly }

    /// One reviewer's view.
    type View { main_risk: Opinion, advice: Opinion }

    type Review {
        /// The reviewers' views as one, in two or three sentences.
        overall: Opinion
        /// What the proposal says it will cost. An opinion cannot stand here: it needs a quote.
        cost: CitedFact
    }

    flow ReviewProposal(proposal: Document) -> Review {
        step Technical use Engineer { given: proposal  ask: "What could break?"  output: View }
        step Financial use Accountant { given: proposal  ask: "Is it worth the money?"  output: View }
        step Service use Support { given: proposal  ask: "How will customers fare?"  output: View }
        step Cost { given: proposal  ask: "What will the move cost?"  output: CitedFact }
        step Overall { weave [Technical.output, Financial.output, Service.output]  output: Opinion }
        return Review { overall: Overall.output, cost: Cost.output }
    }
}

const PROPOSAL: &str = "\
We propose to move the booking database to a managed service over the weekend of 13 March.
The move will cost $48,000, and should save $1,500 a month in hosting.
Bookings will be closed for up to six hours. We have not yet tested a restore from backup.";

#[tokio::main]
async fn main() -> Result<(), axon::Error> {
    let proposal = match std::env::args_os().nth(1) {
        Some(path) => Document::from_file(path)?,
        None => PROPOSAL.into(),
    };
    let model = axon::model_from_env_or_local()?;
    let executor = Executor::new(model).on_progress(|progress| eprintln!("{progress}"));
    let run = review_proposal(proposal).on(&executor).traced().await?;

    // Debug quotes the model's text, so that none of it can drive the terminal.
    println!("Overall: {:?}", run.value.overall.as_str());
    println!("Cost: {}", run.value.cost.citation());
    for conflict in run.step("Overall").iter().flat_map(|step| &step.conflicts) {
        println!("The reviewers disagree: {:?}", conflict.topic);
    }
    Ok(())
}

#[tokio::test]
async fn every_view_reaches_the_weave() {
    use axon::testing::{Script, cited};

    let view = |risk: &str| View { main_risk: risk.into(), advice: "Wait.".into() };
    let script = Script::new()
        .reply("Technical", view("No restore test."))
        .reply("Financial", view("Slow payback."))
        .reply("Service", view("Six hours closed."))
        .reply("Cost", cited("It costs $48,000.", "will cost $48,000"))
        .reply("Overall", "Test a restore first.");
    let review = review_proposal(PROPOSAL).on(&script.executor()).await.unwrap();

    assert_eq!(&PROPOSAL[review.cost.citation().range.clone()], "will cost $48,000");
    let prompt = script.requests_for("Overall")[0].text();
    assert!(
        ["No restore test.", "Slow payback.", "Six hours closed."]
            .iter()
            .all(|risk| prompt.contains(risk))
    );
}
