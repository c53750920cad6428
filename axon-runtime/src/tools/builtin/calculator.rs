//! `Calculator`.

use async_trait::async_trait;
use tokio::sync::oneshot;

use super::info;
use crate::tools::{Declaration, Invocation, Tool, ToolError, ToolInfo, ToolOutput};

const MAX_BYTES: usize = 2_000;
/// The parser recurses for each bracket and sign. Only the pages that it touches are allocated.
const STACK_BYTES: usize = 256 << 20;

/// `Calculator`: exact arithmetic on numbers of any size, with functions and units.
#[derive(Debug, Clone, Copy, Default)]
pub struct Calculator;

/// Stops the work once nobody waits for it.
struct Caller<'a>(&'a oneshot::Sender<Result<String, String>>);

impl fend_core::Interrupt for Caller<'_> {
    fn should_interrupt(&self) -> bool {
        self.0.is_closed()
    }
}

/// Keeps to arithmetic. The library also has lambdas, shifts, dates and dice, which can overflow
/// the stack or run without a check for an interrupt; and it reads `1,5` as 15.
fn admit(expression: &str) -> Result<(), String> {
    if expression.len() > MAX_BYTES {
        return Err(format!("an expression has at most {MAX_BYTES} bytes"));
    }
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || " \t+-*/^%!()._,×÷−°π²³".contains(c);
    if let Some(stray) = expression.chars().find(|&c| !is_allowed(c)) {
        return Err(format!("{stray:?} has no place in an expression"));
    }
    let bytes = expression.as_bytes();
    if bytes.windows(2).any(|pair| pair[0] == b'd' && pair[1].is_ascii_digit()) {
        return Err("a `d` must not stand right before a digit".into());
    }
    let has_call = bytes.windows(2).any(|pair| pair[0].is_ascii_alphanumeric() && pair[1] == b'(');
    let parts_thousands = |at: usize| {
        let before =
            expression[..at].bytes().rev().take_while(|c| c.is_ascii_digit() || *c == b'.');
        let before: Vec<u8> = before.collect();
        (1..=3).contains(&before.len())
            && !before.contains(&b'.')
            && before != b"0"
            && expression[at + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3
    };
    if expression.match_indices(',').any(|(at, _)| has_call || !parts_thousands(at)) {
        return Err(
            "write no commas: decimals take a point, and a function takes one argument".into()
        );
    }
    let signed = expression.replace("percent", "%");
    if signed.match_indices('%').any(|(at, _)| adds_percentage(&signed, at)) {
        return Err(
            "adding a percentage is ambiguous; write `200 * (1 + 15%)` or `200 + 0.15`".into()
        );
    }
    Ok(())
}

/// Whether this `%` ends a term as in `200 + 15%`, which is 230 on a desk calculator and 200.15 in
/// arithmetic. The two agree after a lone 1, and nobody doubts `5% + 15%`.
fn adds_percentage(expression: &str, at: usize) -> bool {
    let is_in_number = |c: char| c.is_ascii_digit() || ".,_ \t".contains(c);
    let after = expression[at + 1..].trim_start();
    let before = expression[..at].trim_end_matches(is_in_number).strip_suffix(['+', '-', '−']);
    let Some(left) = before.map(str::trim_end) else { return false };
    let is_sign = left.is_empty() || left.ends_with(['(', '*', '/', '^', '×', '÷', '+', '-', '−']);
    let is_one = left.rsplit('(').next().is_some_and(|term| term.trim() == "1");
    let ends_term = after.is_empty() || after.starts_with([')', '+', '-', '−']);
    ends_term && !is_sign && !is_one && !left.ends_with('%')
}

fn evaluate(expression: &str, caller: &impl fend_core::Interrupt) -> Result<String, String> {
    let mut context = fend_core::Context::new();
    let mut evaluate = |input: &str| {
        let result = fend_core::evaluate_with_interrupt(input, &mut context, caller)?;
        Ok::<_, String>(result.get_main_result().to_owned())
    };
    let mut result = evaluate(expression)?;
    // `_` is the last result. Left alone, 200 * 15% would read 3000%, and 1e-15 / 3 would read 0.
    let last_words: Vec<_> = expression.split_whitespace().rev().take(2).collect();
    let wants_percent = matches!(last_words[..], ["%" | "percent", "to" | "in" | "as"]);
    if (result.ends_with('%') || result.ends_with(" percent")) && !wants_percent {
        result = evaluate("_ to unitless")?;
    }
    if result.starts_with("approx. ") {
        let significant = evaluate("_ to 10 sf")?;
        result = std::cmp::max_by_key(significant, result, String::len).replace("approx. ", "");
    }
    if result.is_empty() { Err("there is nothing to work out".into()) } else { Ok(result) }
}

#[async_trait]
impl Tool for Calculator {
    async fn prepare(&self, _: &Declaration) -> Result<ToolInfo, ToolError> {
        let about = "Works out one expression, such as `(2.5 + 3) * 4^2`, `15% of 80` or `5 km to \
            miles`. Functions: sqrt, abs, round, floor, ceil, exp, ln, log10, log2, sin, cos, tan.";
        Ok(info(about, &["expression"], &[], 2))
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        let expression = call.argument::<String>(0)?.trim().to_owned();
        admit(&expression).map_err(ToolError::rejected)?;
        let (sender, receiver) = oneshot::channel();
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let result = evaluate(&expression, &Caller(&sender));
            let _ = sender.send(result);
        })?;
        let result = receiver.await.unwrap_or_else(|_| Err("it cannot be worked out".into()));
        result.map(ToolOutput::text).map_err(ToolError::rejected)
    }
}
