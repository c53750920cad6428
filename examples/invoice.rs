//! Reads an invoice into a struct of your own, with a Rust check that its lines add up.
//!
//! `cargo run --example invoice --features local [FILE]`

use axon::{Document, Executor, axon};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An invoice as it is printed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Invoice {
    number: String,
    lines: Vec<Line>,
    total: f64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Line {
    item: String,
    amount: f64,
}

/// A failure goes back to the model, which then reads the invoice again.
fn adds_up(invoice: &Invoice) -> Result<(), String> {
    let sum: f64 = invoice.lines.iter().map(|line| line.amount).sum();
    if (sum - invoice.total).abs() < 0.005 {
        Ok(())
    } else {
        Err(format!("the lines add up to {sum:.2}, but the total is {:.2}", invoice.total))
    }
}

axon! {
    extern type Bill = Invoice where self::adds_up

    flow ReadInvoice(scan: Document) -> Bill {
        step Read { given: scan  ask: "Copy out the invoice's number, each of its lines, and its total." }
    }
}

const SAMPLE: &str = "\
Invoice 2027-0114

Oak shelves      340.00
Wall brackets     58.50
Delivery          25.00

Total due        423.50";

#[tokio::main]
async fn main() -> Result<(), axon::Error> {
    let scan = match std::env::args_os().nth(1) {
        Some(path) => Document::from_file(path)?,
        None => SAMPLE.into(),
    };
    let model = axon::model_from_env_or_local()?;
    let executor = Executor::new(model).on_progress(|progress| eprintln!("{progress}"));
    let invoice: Invoice = read_invoice(scan).on(&executor).await?;
    println!("{invoice:#?}");
    Ok(())
}

#[tokio::test]
async fn a_dropped_line_is_caught_and_read_again() {
    use axon::testing::{Reply, Script};

    let reading = |amounts: &[f64]| {
        let lines = amounts.iter().map(|&amount| Line { item: "Goods".into(), amount }).collect();
        Reply::json(Invoice { number: "2027-0114".into(), lines, total: 423.5 })
    };
    let script = Script::new()
        .reply("Read", reading(&[340.0, 58.5]))
        .reply("Read", reading(&[340.0, 58.5, 25.0]));
    let invoice = read_invoice(SAMPLE).on(&script.executor()).await.unwrap();

    assert_eq!(invoice.lines.len(), 3);
    assert!(script.requests()[1].text().contains("the lines add up to 398.50"));
}
