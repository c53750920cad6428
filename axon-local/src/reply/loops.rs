//! Notices when a model goes round in circles, as small greedy ones do.
//!
//! Repeats are dropped only where they can add nothing: the same sentence or the same evidence,
//! more often than the prompt has it. A list of equal numbers or labels may be the right answer,
//! so any other repeat is left alone until it is too long to be meant, and then fails the reply.

use std::collections::HashSet;
use std::ops::Range;

use axon_runtime::model::{Message, ModelRequest, Role};
use memchr::memmem;

use super::quotes;

/// The fewest words in what counts as a sentence.
const SENTENCE_WORDS: usize = 5;
/// How many bytes of repeats are too many to be meant.
const ENDLESS_BYTES: usize = 1024;
/// And how many copies: more than it takes to show a redundant item, which is mended instead.
const ENDLESS_COPIES: usize = 6;

/// A reply that is not going to end by itself.
#[derive(Debug, PartialEq)]
pub enum Loop {
    /// The text past `keep` bytes only repeats; `closer` ends the string or list that it is in.
    Redundant { keep: usize, closer: u8 },
    /// There is no telling where the right answer ends.
    Endless,
}

/// Watches one reply.
pub struct LoopWatch {
    /// The prompt, as it would read inside a JSON string.
    prompt: String,
    is_json: bool,
    quote_keys: HashSet<String>,
    /// How much of the reply has been checked.
    checked: usize,
}

/// An object or a list that is still open.
#[derive(Default)]
struct Open {
    start: usize,
    is_list: bool,
    /// Whether the strings in it, or the one after its latest key, are quotes.
    quoting: bool,
    items: Vec<Range<usize>>,
}

impl LoopWatch {
    pub fn new(request: &ModelRequest, quote_keys: HashSet<String>) -> Self {
        // A failed reply that a retry shows to the model is no ground for repeating it.
        let asked = request.messages.iter().filter(|m| m.role != Role::Assistant);
        let prompt = quotes::as_quoted(&asked.map(Message::text).collect::<Vec<_>>().join(" "));
        Self { prompt, is_json: request.output_schema.is_some(), quote_keys, checked: 0 }
    }

    pub fn check(&mut self, reply: &[u8]) -> Option<Loop> {
        let found = if self.is_json { self.check_json(reply) } else { None };
        self.checked = match found {
            Some(Loop::Redundant { keep, .. }) => keep + 1,
            _ => reply.len(),
        };
        found.or_else(|| {
            let (start, _) = cycle(reply, ENDLESS_COPIES, ENDLESS_BYTES)?;
            (self.count_in_prompt(&reply[start..]) == 0).then_some(Loop::Endless)
        })
    }

    fn check_json(&self, reply: &[u8]) -> Option<Loop> {
        let mut open: Vec<Open> = Vec::new();
        let mut last_quote = 0..0;
        let mut at = 0;
        while at < reply.len() {
            let mut start = at;
            match reply[at] {
                b'"' => {
                    let Some(end) = string_end(reply, at + 1) else {
                        return self.check_string(reply, at + 1);
                    };
                    let parent = open.last_mut()?;
                    if reply.get(end + 1) == Some(&b':') {
                        let key = String::from_utf8_lossy(&reply[at + 1..end]);
                        parent.quoting = self.quote_keys.contains(&*key);
                    } else if parent.quoting {
                        last_quote = at + 1..end;
                    }
                    at = end;
                }
                byte @ (b'[' | b'{') => {
                    let is_list = byte == b'[';
                    let quoting = is_list && open.last().is_some_and(|parent| parent.quoting);
                    open.push(Open { start, is_list, quoting, items: Vec::new() });
                }
                b']' | b'}' => start = open.pop()?.start,
                _ => {}
            }
            at += 1;
            let item_ends = matches!(reply[at - 1], b'"' | b']' | b'}');
            if let Some(list) = open.last_mut().filter(|parent| item_ends && parent.is_list) {
                list.items.push(start..at);
                let quote = (last_quote.start > start).then(|| &reply[last_quote.clone()]);
                if at > self.checked
                    && let Some(found) = self.check_list(reply, &list.items, quote)
                {
                    return Some(found);
                }
            }
        }
        None
    }

    /// Checks a list whose last item, which may hold a quote, has just ended.
    fn check_list(&self, reply: &[u8], at: &[Range<usize>], quote: Option<&[u8]>) -> Option<Loop> {
        let items: Vec<_> = at.iter().map(|item| &reply[item.clone()]).collect();
        let last = *items.last()?;
        let string = last.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
        let text = quote.or(string.filter(|text| is_sentence(text)))?;
        // One spare copy is no loop yet: something new may follow it.
        let copies = items.iter().filter(|item| **item == last).count();
        if copies < self.count_in_prompt(text).max(1) + 2 {
            return None;
        }
        let last_new = (0..items.len()).rfind(|&index| {
            let earlier = items[..index].iter().filter(|item| **item == items[index]).count();
            earlier == 0 || (items[index] == last && earlier < self.count_in_prompt(text))
        })?;
        Some(Loop::Redundant { keep: at[last_new].end, closer: b']' })
    }

    /// Checks the unfinished string whose text starts at `from`.
    fn check_string(&self, reply: &[u8], from: usize) -> Option<Loop> {
        let text = &reply[from..];
        let (start, period) = cycle(text, 3, 0).filter(|&(start, period)| {
            is_sentence(&text[start..][..period]) && self.count_in_prompt(&text[start..]) == 0
        })?;
        let ends_sentence = |at: &usize| matches!(text[*at..], [b'.' | b'!' | b'?', b' ', ..]);
        let ends_clause = |at: &usize| matches!(text[*at..], [b',' | b';', b' ', ..]);
        let second_copy = || start + period - 2..start + 2 * period;
        let end = second_copy().find(ends_sentence).map(|stop| stop + 1);
        let end = end.or_else(|| second_copy().find(ends_clause))?;
        Some(Loop::Redundant { keep: from + end, closer: b'"' })
    }

    fn count_in_prompt(&self, text: &[u8]) -> usize {
        memmem::find_iter(self.prompt.as_bytes(), text).count()
    }
}

fn is_sentence(text: &[u8]) -> bool {
    text.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).count() >= SENTENCE_WORDS
}

/// Where the string whose text starts at `from` has its closing quote mark.
fn string_end(reply: &[u8], mut from: usize) -> Option<usize> {
    loop {
        from += memchr::memchr2(b'"', b'\\', reply.get(from..)?)?;
        if reply[from] == b'"' {
            return Some(from);
        }
        from += 2;
    }
}

/// The start and period of a run of `least` bytes or more that ends the text and repeats one block
/// at least `copies` times.
fn cycle(text: &[u8], copies: usize, least: usize) -> Option<(usize, usize)> {
    (1..=text.len() / copies).find_map(|period| {
        let pairs = text.iter().rev().zip(text.iter().rev().skip(period));
        let run = period + pairs.take_while(|(late, early)| late == early).count();
        (run >= least.max(copies * period)).then(|| (text.len() - run, period))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reply as it is mended, with the watch shown one more byte at a time.
    fn watch(prompt: &str, reply: &str) -> Option<Result<String, Loop>> {
        let quote_keys = ["quote".to_owned(), "quotes".to_owned()].into();
        let mut watch = LoopWatch { prompt: prompt.into(), is_json: true, quote_keys, checked: 0 };
        (1..=reply.len()).find_map(|end| watch.check(&reply.as_bytes()[..end])).map(|found| {
            match found {
                Loop::Redundant { keep, closer } => {
                    Ok(format!("{}{}", &reply[..keep], closer as char))
                }
                Loop::Endless => Err(found),
            }
        })
    }

    #[test]
    fn a_list_of_repeating_quotes_ends_after_the_last_new_one() {
        let mended = watch("Ann, Bob, Cy", r#"{"quotes": ["Ann", "Bob", "Ann", "Cy", "Ann", "#);
        assert_eq!(mended, Some(Ok(r#"{"quotes": ["Ann", "Bob", "Ann", "Cy"]"#.into())));
    }

    #[test]
    fn evidence_may_repeat_as_often_as_the_prompt_has_it() {
        let line = r#"{"quote": "Tea \"3\"", "cost": 3}"#;
        let lines = |count| format!(r#"{{"value": [{}"#, vec![line; count].join(", "));
        let prompt = r#"Tea \"3\" Tea \"3\" Tea \"3\""#;
        assert_eq!(watch(prompt, &lines(3)), None);
        assert_eq!(watch(prompt, &lines(9)), Some(Ok(lines(3) + "]")));
    }

    #[test]
    fn a_long_item_that_repeats_is_dropped_and_does_not_fail_the_reply() {
        let clause: String = (0..50).map(|n| format!("word{n} ")).collect();
        let item = |quote: &str| format!(r#"{{"quote": "{quote}."}}"#);
        let list = |count| format!("[{}, {}", item("First"), vec![item(&clause); count].join(", "));
        assert_eq!(watch(&format!("{clause}."), &list(9)), Some(Ok(list(1) + "]")));
    }

    #[test]
    fn a_string_ends_after_the_first_copy_of_its_repeating_sentence() {
        let sentence = "The rent is due each month.";
        for opening in ["", "It is a lease. "] {
            let reply = format!(r#"{{"a": "{opening}{}"#, [sentence; 5].join(" "));
            assert_eq!(watch("", &reply), Some(Ok(format!(r#"{{"a": "{opening}{sentence}""#))));
            assert_eq!(watch(&reply, &reply), None);
        }
    }

    #[test]
    fn equal_labels_are_never_dropped_and_fail_the_reply_when_endless() {
        let labels = |count| format!(r#"{{"value": [{}"#, r#"{"mood": "good"}, "#.repeat(count));
        assert_eq!(watch("", &labels(40)), None);
        assert_eq!(watch("", &labels(90)), Some(Err(Loop::Endless)));
    }

    #[test]
    fn a_repeated_clause_is_kept_once() {
        let clause = ", or by notice to the Trust";
        let reply = format!("{{\"claim\": \"By post{}", clause.repeat(5));
        assert_eq!(watch("", &reply), Some(Ok(format!("{{\"claim\": \"By post{clause}\""))));
    }
}
