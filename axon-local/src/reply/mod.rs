//! One reply as it is written: which tokens the network reads next, and which it may write.

mod draft;
mod echo;
mod grammar;
mod loops;
mod quotes;
mod sample;
mod stream;

use std::sync::Arc;

use axon_runtime::model::{ModelError, ModelFault, ModelRequest, ModelResponse, Stop, Usage};
use llguidance::Matcher;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokenizerEnv;

use self::grammar::Grammar;
use self::loops::{Loop, LoopWatch};
use self::sample::Sampler;
use self::stream::Stream;
use crate::llama::{Feed, Sequence};
use crate::store::Model;
use crate::vocabulary::Vocabulary;
use crate::{OrFault, chat};

/// The most tokens that one reply adds to a pass.
const MAX_FEED: usize = 64;
/// The most strings of one reply that are taken back and started another way.
const MAX_RESTARTS: usize = 8;
const BROKEN: &str = "the local model cannot follow the reply's grammar";

/// A reply in progress.
pub struct Reply {
    vocabulary: Arc<Vocabulary>,
    /// The prompt, then the reply so far.
    tokens: Vec<u32>,
    prompt_len: usize,
    /// The most that `tokens` may grow to.
    limit: usize,
    /// What the network has read: between passes, a prefix of `tokens` that lacks at least one.
    sequence: Sequence,
    cached: usize,
    matcher: Matcher,
    sampler: Sampler,
    loops: LoopWatch,
    lower_case_prompt: Vec<u8>,
    /// Each token that started a string which was taken back, with its place in `tokens`.
    false_starts: Vec<(usize, u32)>,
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
            vocabulary: model.vocabulary.clone(),
            prompt_len: tokens.len(),
            limit: context.min(tokens.len().saturating_add(most)),
            tokens,
            cached: sequence.len(),
            sequence,
            matcher: Matcher::new(Ok(parser)),
            sampler: Sampler::new(request, seed),
            loops: LoopWatch::new(request, quote_keys),
            lower_case_prompt: request.text().to_ascii_lowercase().into_bytes(),
            false_starts: Vec::new(),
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
        self.sequence.len() < self.prompt_len
    }

    pub fn is_over(&self) -> bool {
        self.outcome.is_some()
    }

    /// What the network reads next: the tokens that it has not seen, then a guess at the next few.
    pub fn feed(&mut self) -> Feed<'_> {
        let unread = &self.tokens[self.sequence.len()..];
        if unread.len() > MAX_FEED {
            let tokens = unread[..MAX_FEED].to_vec();
            return Feed { sequence: &mut self.sequence, tokens, scored: 0 };
        }
        let draft = draft::guess(&self.tokens);
        let allowed = self.matcher.validate_tokens(draft).unwrap_or(0);
        let draft = &draft[..allowed.min(self.limit - self.tokens.len())];
        let tokens = [unread, draft].concat();
        Feed { sequence: &mut self.sequence, tokens, scored: draft.len() + 1 }
    }

    /// Writes tokens for as long as the draft was right. `logits` are those of the last feed.
    ///
    /// Each token is picked just as it would be with no draft, so drafts never change a reply.
    pub fn advance(&mut self, logits: &[&[f32]]) {
        let first_scored = self.sequence.len() + 1 - logits.len();
        while !self.is_over() && self.sequence.tokens().starts_with(&self.tokens) {
            let row = self.tokens.len().checked_sub(first_scored).and_then(|row| logits.get(row));
            let Some(row) = row else { break };
            self.outcome = self.write(row).transpose();
        }
        self.sequence.truncate(self.sequence.shared_with(&self.tokens).min(self.tokens.len() - 1));
        if !logits.is_empty() {
            self.stream.show(&self.text(), false);
        }
    }

    /// Picks one token, and says whether the reply ends there.
    fn write(&mut self, logits: &[f32]) -> Result<Option<Stop>, ModelError> {
        let mut allowed = self.matcher.compute_mask().or_fault(ModelFault::BadResponse, BROKEN)?;
        for (_, token) in self.false_starts.iter().filter(|(at, _)| *at == self.tokens.len()) {
            allowed.disallow_token(*token);
        }
        let token = self.sampler.pick(logits, &allowed).ok_or("no token can come next");
        let token = token.or_fault(ModelFault::BadResponse, BROKEN)?;
        if token == self.vocabulary.turn_end {
            return Ok(Some(Stop::Finished));
        }
        self.push(&[token])?;
        let text = self.text();
        if self.vocabulary.tok_trie().token(token).contains(&b'"')
            && self.false_starts.len() < MAX_RESTARTS
            && let Some(start) = echo::start(&text, &self.lower_case_prompt)
        {
            let first = self.take_back(start)?.first().copied();
            self.false_starts.extend(first.map(|token| (self.tokens.len(), token)));
            return Ok(None);
        }
        match self.loops.check(&text) {
            None => {}
            Some(Loop::Redundant { keep, closer }) if self.cut(keep, closer)? => {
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
        if !self.matcher.is_stopped() {
            let forced = self.matcher.compute_ff_tokens();
            self.push(&forced)?;
        }
        if self.matcher.is_stopped() && self.tokens.len() <= self.limit {
            return Ok(Some(Stop::Finished));
        }
        self.tokens.truncate(self.limit);
        Ok((self.tokens.len() == self.limit).then_some(Stop::CutOff))
    }

    fn push(&mut self, tokens: &[u32]) -> Result<(), ModelError> {
        self.tokens.extend(tokens);
        self.matcher.consume_tokens(tokens).or_fault(ModelFault::BadResponse, BROKEN)
    }

    /// Removes and gives the tokens that reach past the first `keep` bytes of the text.
    fn take_back(&mut self, keep: usize) -> Result<Vec<u32>, ModelError> {
        let (mut len, mut end) = (self.text().len(), self.tokens.len());
        while len > keep {
            end -= 1;
            len -= self.vocabulary.tok_trie().token(self.tokens[end]).len();
        }
        let dropped = self.tokens.split_off(end);
        self.matcher.rollback(dropped.len()).or_fault(ModelFault::BadResponse, BROKEN)?;
        Ok(dropped)
    }

    /// Cuts the text to `keep` bytes and adds `closer`, and says whether the grammar allows that.
    fn cut(&mut self, keep: usize, closer: u8) -> Result<bool, ModelError> {
        let text = self.text();
        self.take_back(keep)?;
        let len = self.text().len();
        let ending = self.vocabulary.tokenize_bytes(&[&text[len..keep], &[closer]].concat());
        let allowed = self.matcher.validate_tokens(&ending).is_ok_and(|n| n == ending.len());
        if allowed {
            self.push(&ending)?;
        }
        Ok(allowed)
    }

    fn text(&self) -> Vec<u8> {
        self.vocabulary.tok_trie().decode_raw(&self.tokens[self.prompt_len..])
    }

    pub fn into_response(mut self) -> Result<ModelResponse, ModelError> {
        let usage = Usage {
            input_tokens: self.prompt_len as u64,
            cached_tokens: self.cached as u64,
            output_tokens: (self.tokens.len() - self.prompt_len) as u64,
            calls: 0,
        };
        let text = self.text();
        let stop =
            self.outcome.unwrap_or(Ok(Stop::CutOff)).map_err(|e| ModelError { usage, ..e })?;
        self.stream.show(&text, true);
        let text = stream::whole_characters(&text);
        // A later call in the same conversation has a longer prompt, and so another id.
        let id = format!("call_{}", self.prompt_len);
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
