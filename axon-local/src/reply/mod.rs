//! One reply as it is written: which tokens the network reads next, and which it may write.

mod draft;
mod editor;
mod grammar;
mod loops;
mod quotes;
mod sample;
mod stream;
mod support;
mod tape;

use axon_runtime::model::{ModelError, ModelFault, ModelRequest, ModelResponse, Stop, Usage};
use llguidance::Matcher;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokenizerEnv;

use self::editor::Editor;
use self::grammar::Grammar;
use self::loops::{Loop, LoopWatch};
use self::sample::Sampler;
use self::stream::Stream;
use self::tape::{BROKEN, Tape};
use crate::llama::{Feed, Sequence};
use crate::model::Model;
use crate::{OrFault, chat};

/// The most tokens that one reply adds to a pass.
const MAX_FEED: usize = 64;

/// A reply in progress.
pub struct Reply {
    tape: Tape,
    /// The most tokens that the tape may hold.
    limit: usize,
    /// What the network has read: between passes, a prefix of the tape that lacks at least one.
    sequence: Sequence,
    cached: usize,
    sampler: Sampler,
    loops: LoopWatch,
    editor: Editor,
    stream: Stream,
    may_call: bool,
    warnings: Vec<String>,
    outcome: Option<Result<Stop, ModelError>>,
}

impl Reply {
    /// Starts a reply, on the longest prefix of its prompt that one of `known` has read.
    pub fn start<'a>(
        model: &Model,
        request: &ModelRequest,
        seed: u64,
        known: impl Iterator<Item = &'a Sequence>,
    ) -> Result<Self, ModelError> {
        let context = model.network.config.max_position_embeddings;
        let tokens = model.template.render(request, &model.vocabulary, context)?;
        let Grammar { lark, quote_keys, may_call } = Grammar::new(request);
        let parser = (model.grammars.create_parser(TopLevelGrammar::from_lark(lark)))
            .or_fault(ModelFault::Unsupported, "the local model cannot follow this schema")?;

        let nearest = known.max_by_key(|known| known.shared_with(&tokens));
        let mut sequence = nearest.cloned().unwrap_or_default();
        sequence.truncate(sequence.shared_with(&tokens).min(tokens.len() - 1));
        let most = request.max_tokens.map_or(context, |most| most as usize);
        let mut reply = Self {
            limit: context.min(tokens.len().saturating_add(most)),
            tape: Tape {
                vocabulary: model.vocabulary.clone(),
                prompt_len: tokens.len(),
                tokens,
                matcher: Matcher::new(Ok(parser)),
            },
            cached: sequence.len(),
            sequence,
            sampler: Sampler::new(request, seed),
            editor: Editor::new(request, quote_keys.contains("quote")),
            loops: LoopWatch::new(request, quote_keys),
            stream: Stream::new(request.on_text.clone(), may_call),
            may_call,
            warnings: Vec::new(),
            outcome: None,
        };
        reply.outcome = reply.settle().transpose();
        Ok(reply)
    }

    pub fn sequence(&self) -> &Sequence {
        &self.sequence
    }

    /// Whether the network has yet to read some of the prompt.
    pub fn is_reading(&self) -> bool {
        self.sequence.len() < self.tape.prompt_len
    }

    pub fn is_over(&self) -> bool {
        self.outcome.is_some()
    }

    /// What the network reads next: the tokens that it has not seen, then a guess at the next few.
    pub fn feed(&mut self) -> Feed<'_> {
        let unread = &self.tape.tokens[self.sequence.len()..];
        if unread.len() > MAX_FEED {
            let tokens = unread[..MAX_FEED].to_vec();
            return Feed { sequence: &mut self.sequence, tokens, scored: 0 };
        }
        let draft = draft::guess(&self.tape.tokens);
        let allowed = self.tape.matcher.validate_tokens(draft).unwrap_or(0);
        let draft = &draft[..allowed.min(self.limit - self.tape.tokens.len())];
        let tokens = [unread, draft].concat();
        Feed { sequence: &mut self.sequence, tokens, scored: draft.len() + 1 }
    }

    /// Writes tokens for as long as the draft was right. `logits` are those of the last feed.
    ///
    /// Each token is picked just as it would be with no draft, so drafts never change a reply.
    pub fn advance(&mut self, logits: &[&[f32]]) {
        let first_scored = self.sequence.len() + 1 - logits.len();
        while !self.is_over() && self.sequence.tokens().starts_with(&self.tape.tokens) {
            let row =
                self.tape.tokens.len().checked_sub(first_scored).and_then(|row| logits.get(row));
            let Some(row) = row else { break };
            self.outcome = self.write(row).transpose();
        }
        self.sequence
            .truncate(self.sequence.shared_with(&self.tape.tokens).min(self.tape.tokens.len() - 1));
        if !logits.is_empty() {
            self.stream.show(&self.tape.text(), false);
        }
    }

    /// Picks one token, and says whether the reply ends there.
    fn write(&mut self, logits: &[f32]) -> Result<Option<Stop>, ModelError> {
        let mut allowed =
            self.tape.matcher.compute_mask().or_fault(ModelFault::BadResponse, BROKEN)?;
        self.editor.rule_out(&self.tape, &mut allowed);
        let token = self.sampler.pick(logits, &allowed).ok_or("no token can come next");
        let token = token.or_fault(ModelFault::BadResponse, BROKEN)?;
        if token == self.tape.vocabulary.turn_end {
            return Ok(Some(Stop::Finished));
        }
        self.tape.push(&[token])?;
        let ends_string = self.tape.vocabulary.tok_trie().token(token).contains(&b'"');
        if ends_string && self.editor.undo_echo(&mut self.tape)? {
            return Ok(None);
        }
        match self.loops.check(&self.tape.text()) {
            None => {}
            Some(Loop::Redundant { keep, closer }) if self.tape.rewrite(keep, &[closer])? => {
                let warning = "the local model was repeating itself, and the repeats were dropped";
                self.warnings.push(warning.to_owned());
            }
            Some(_) => {
                let warning = "the local model was repeating itself, and was stopped";
                self.warnings.push(warning.to_owned());
                return Ok(Some(Stop::CutOff));
            }
        }
        self.settle()
    }

    /// Adds the tokens that the grammar leaves no choice about, and says whether the reply ends.
    fn settle(&mut self) -> Result<Option<Stop>, ModelError> {
        self.tape.push_forced()?;
        self.editor.support_claim(&mut self.tape)?;
        if self.tape.matcher.is_stopped() && self.tape.tokens.len() <= self.limit {
            return Ok(Some(Stop::Finished));
        }
        self.tape.tokens.truncate(self.limit);
        Ok((self.tape.tokens.len() == self.limit).then_some(Stop::CutOff))
    }

    pub fn into_response(mut self) -> Result<ModelResponse, ModelError> {
        let usage = Usage {
            input_tokens: self.tape.prompt_len as u64,
            cached_tokens: self.cached as u64,
            output_tokens: (self.tape.tokens.len() - self.tape.prompt_len) as u64,
            calls: 0,
        };
        let text = self.tape.text();
        let stop =
            self.outcome.unwrap_or(Ok(Stop::CutOff)).map_err(|e| ModelError { usage, ..e })?;
        self.stream.show(&text, true);
        let text = stream::whole_characters(&text);
        // A later call in the same conversation has a longer prompt, and so another id.
        let id = format!("call_{}", self.tape.prompt_len);
        let call = chat::tool_call(text, id).filter(|_| self.may_call);
        Ok(ModelResponse {
            content: if call.is_some() { String::new() } else { text.to_owned() },
            tool_calls: call.into_iter().collect(),
            stop,
            usage,
            seed: self.sampler.seed(),
            warnings: self.warnings,
            ..ModelResponse::default()
        })
    }
}
