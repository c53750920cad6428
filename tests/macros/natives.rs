use axon::testing::Script;
use axon::{ErrorKind, axon};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::offline;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Invoice {
    /// Each line's cost in cents.
    lines: Vec<u32>,
    total: u32,
}

/// Its JSON is an array, as that of a `List` is.
pub type Pair = (u8, u8);

fn adds_up(invoice: &Invoice) -> Result<(), String> {
    let sum: u32 = invoice.lines.iter().sum();
    if sum == invoice.total { Ok(()) } else { Err(format!("the lines add up to {sum}")) }
}

fn has_at(address: &billing::Address) -> Result<(), String> {
    if address.as_str().contains('@') { Ok(()) } else { Err("it has no @".into()) }
}

fn is_lower(address: &billing::Address) -> Result<(), String> {
    if address.as_str().contains(char::is_uppercase) { Err("it shouts".into()) } else { Ok(()) }
}

axon! {
    mod billing;

    extern type Bill = Invoice where self::adds_up
    extern type Point = crate::natives::Pair
    type Address where self::has_at where crate::natives::is_lower
    type Batch { to: Address, bills: List<Bill>, disputed: Bill? }

    flow ReadBill(scan: Document) -> Bill { step Read { ask: "Copy out the invoice." } }
    flow Last(batch: Batch) -> Bill? {
        if batch.bills.is_empty -> return batch.disputed
        return batch.bills[batch.bills.length - 1]
    }
    flow Join(paths: List<List<Point>>) -> List<Point> { return paths.flatten() }
}

fn invoice(total: u32) -> Invoice {
    Invoice { lines: vec![250, 50], total }
}

#[tokio::test]
async fn an_extern_type_gives_its_schema_and_each_failure_feeds_the_retry() {
    let script = Script::new()
        .reply("Read", json!({ "lines": [5_000_000_000_u64], "total": 0 }))
        .reply("Read", json!(invoice(310)))
        .reply("Read", json!(invoice(300)));
    let read: Invoice = billing::read_bill("…").on(&script.executor()).await.unwrap();
    assert_eq!(read, invoice(300));
    let requests: Vec<_> = script.requests().iter().map(|request| format!("{request:?}")).collect();
    assert!(requests[0].contains("cost in cents"), "{}", requests[0]);
    assert!(requests[1].contains("u32"), "{}", requests[1]);
    assert!(requests[2].contains("the lines add up to 300"), "{}", requests[2]);
}

#[tokio::test]
async fn extern_values_pass_through_records_and_lists() {
    let batch = billing::Batch { to: "a@b".into(), bills: vec![invoice(300)], disputed: None };
    assert_eq!(serde_json::from_value::<billing::Batch>(json!(batch)).unwrap(), batch);
    assert_eq!(billing::last(batch.clone()).on(&offline()).await.unwrap(), Some(invoice(300)));
    let empty = billing::Batch { bills: vec![], ..batch };
    assert_eq!(billing::last(empty).on(&offline()).await.unwrap(), None);
    let paths = vec![vec![(1, 2)], vec![(3, 4), (5, 6)]];
    assert_eq!(billing::join(paths).on(&offline()).await.unwrap(), [(1, 2), (3, 4), (5, 6)]);
}

#[tokio::test]
async fn every_rust_rule_checks_arguments_at_any_depth() {
    for (to, total, complaint) in
        [("nobody", 300, "it has no @"), ("A@B", 300, "it shouts"), ("a@b", 1, "add up to 300")]
    {
        let batch = billing::Batch { to: to.into(), bills: vec![invoice(total)], disputed: None };
        let error = billing::last(batch).on(&offline()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

/// A block that a macro of the user's writes.
macro_rules! constant_flow {
    ($name:ident, $ty:ty, $value:expr) => {
        axon! {
            extern type Point = $crate::natives::Pair
            flow $name(point: Point) -> $ty { return $value }
        }
    };
}

#[tokio::test]
async fn fragments_of_another_macro_are_plain_tokens() {
    constant_flow!(Answer, List<Integer>, [6 * 7]);
    assert_eq!(answer((1, 2)).on(&offline()).await.unwrap(), [42]);
}
