//! Corrects a reply as it is written, where a retry would only get the same from a greedy model.

use arcstr::Substr;
use axon_runtime::model::{ModelError, ModelRequest};
use llguidance::toktrie::SimpleVob;
use memchr::memmem::{find, rfind};

use super::stream::whole_characters;
use super::support::{self, Support};
use super::tape::Tape;

/// The most times that one string is taken back.
const MAX_RESTARTS: usize = 8;

pub struct Editor {
    lower_case_prompt: Vec<u8>,
    /// What the quotes of facts come from.
    sources: Vec<Substr>,
    false_starts: Vec<FalseStart>,
}

/// The first token of a string that was taken back.
struct FalseStart {
    token: u32,
    /// Its place on the tape.
    position: usize,
    /// Where the string's words start in the text.
    byte: usize,
}

impl Editor {
    pub fn new(request: &ModelRequest, has_facts: bool) -> Self {
        Self {
            lower_case_prompt: request.text().to_ascii_lowercase().into_bytes(),
            sources: if has_facts { request.quotable.clone() } else { Vec::new() },
            false_starts: Vec::new(),
        }
    }

    /// Makes a string that was taken back start another way.
    pub fn rule_out(&self, tape: &Tape, allowed: &mut SimpleVob) {
        let here = self.false_starts.iter().filter(|start| start.position == tape.tokens.len());
        here.for_each(|start| allowed.disallow_token(start.token));
    }

    /// Takes back the last string if it only echoes the prompt, and says whether it did.
    pub fn undo_echo(&mut self, tape: &mut Tape) -> Result<bool, ModelError> {
        echo(&tape.text(), &self.lower_case_prompt).map_or(Ok(false), |at| self.restart(tape, at))
    }

    /// If a fact's claim has just ended, writes the passage that it comes from as its quote.
    pub fn support_claim(&mut self, tape: &mut Tape) -> Result<(), ModelError> {
        const BEFORE: &str = "{\"claim\": \"";
        const AFTER: &str = "\", \"quote\": \"";
        if self.sources.is_empty() || tape.matcher.is_stopped() {
            return Ok(());
        }
        let (written, forced) = (tape.text(), tape.matcher.compute_ff_bytes());
        let text = [&written[..], &forced].concat();
        let fact = whole_characters(&text).strip_suffix(AFTER);
        let Some((earlier, claim)) = fact.and_then(|fact| fact.rsplit_once(BEFORE)) else {
            return Ok(());
        };
        match support::find(claim, &self.sources) {
            Support::Passage(passage) => {
                if tape.rewrite(written.len(), &[&forced, passage.as_bytes(), b"\""].concat())? {
                    // Tokenised in one piece with what must follow, as the model would write it.
                    tape.push_forced()?;
                    tape.rewrite(written.len(), &tape.text()[written.len()..])?;
                }
            }
            Support::WrongNumber => _ = self.restart(tape, earlier.len() + BEFORE.len())?,
            Support::Unclear => {}
        }
        Ok(())
    }

    /// Takes back the string whose words start at this byte, unless that has happened too often.
    fn restart(&mut self, tape: &mut Tape, byte: usize) -> Result<bool, ModelError> {
        let earlier = self.false_starts.iter().filter(|start| start.byte == byte);
        let may = earlier.count() < MAX_RESTARTS;
        if may && let Some(&token) = tape.take_back(byte)?.first() {
            self.false_starts.push(FalseStart { token, position: tape.tokens.len(), byte });
        }
        Ok(may)
    }
}

/// Where the words of the reply's last string start, if it is finished and copies the prompt's
/// outline of the reply: shown `"claim": the answer that the quote gives`, a very small model
/// writes just that.
fn echo(reply: &[u8], lower_case_prompt: &[u8]) -> Option<usize> {
    const OPENING: &[u8] = b"\": \"";
    let key_end = rfind(reply, OPENING)?;
    let start = key_end + OPENING.len();
    let words = &reply[start..start + memchr::memchr(b'"', &reply[start..])?];
    let words = words.strip_suffix(b".").unwrap_or(words).to_ascii_lowercase();
    let is_key = matches!(&words[..], b"value" | b"claim" | b"quote");
    let is_echo = match words.trim_ascii().contains(&b' ') {
        // An outline has no quote marks around a hint, as JSON among the inputs would.
        true => [&b","[..], b"}"]
            .iter()
            .any(|end| find(lower_case_prompt, &[b"\": ", &words[..], end].concat()).is_some()),
        false => is_key && reply[..key_end].ends_with(b"\"claim"),
    };
    is_echo.then_some(start)
}
