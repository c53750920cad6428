//! The patterns of `cues.txt`, whose head explains how they are written.

use super::sentences::Sentence;
use super::words::WordSet;

/// The most words that `*` stands for.
const MAX_GAP: usize = 20;

pub struct Pattern {
    steps: Vec<Step>,
}

enum Step {
    Word(WordSet),
    Optional(WordSet),
    /// The word before is, or is not, among these.
    Behind(WordSet, bool),
    /// The next word is, or is not, among these.
    Ahead(WordSet, bool),
    Gap,
}

impl Pattern {
    /// `set` gives the words that `a|b|@class` stands for.
    pub fn new(source: &str, set: impl Fn(&str) -> WordSet) -> Self {
        let condition = |words: &str| (set(words.trim_start_matches('!')), !words.starts_with('!'));
        let steps = source.split_whitespace().map(|step| match step.split_at(1) {
            ("*", _) => Step::Gap,
            ("^", _) => Step::Behind(set("@pause|@opener"), true),
            ("$", _) => Step::Ahead(set("@pause"), true),
            ("<", words) => {
                let (words, wanted) = condition(words);
                Step::Behind(words, wanted)
            }
            (">", words) => {
                let (words, wanted) = condition(words);
                Step::Ahead(words, wanted)
            }
            _ => step
                .strip_suffix('?')
                .map_or_else(|| Step::Word(set(step)), |words| Step::Optional(set(words))),
        });
        Self { steps: steps.collect() }
    }

    /// The words with which a match can begin.
    pub fn first_words(&self) -> &WordSet {
        match self.steps.iter().find(|step| !matches!(step, Step::Behind(..))) {
            Some(Step::Word(words)) => words,
            _ => panic!("a pattern begins with a word that it needs"),
        }
    }

    /// The words of which one must come second in a match, if there is such a set.
    pub fn second_words(&self) -> Option<&WordSet> {
        match self.steps.iter().filter(|step| !matches!(step, Step::Behind(..))).nth(1)? {
            Step::Word(words) | Step::Ahead(words, true) => Some(words),
            _ => None,
        }
    }

    pub fn has_gap(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Gap))
    }

    /// Where a match that begins at this word ends. Adverbs may stand between its words.
    pub fn end(&self, sentence: &Sentence, at: usize, adverbs: &WordSet) -> Option<usize> {
        end(&self.steps, sentence, at, adverbs)
    }
}

fn end(steps: &[Step], sentence: &Sentence, mut at: usize, adverbs: &WordSet) -> Option<usize> {
    let past = |words: &WordSet, from: usize| {
        let stop = (from..from + 3).find(|&at| {
            words.contains(sentence.word(at)) || !adverbs.contains(sentence.word(at))
        })?;
        words.contains(sentence.word(stop)).then_some(stop + 1)
    };
    let follows = |words: &WordSet, at: usize| {
        let last = sentence.word_before(at);
        words.contains(last)
            || adverbs.contains(last) && words.contains(sentence.word_before(at - 1))
    };
    for (index, step) in steps.iter().enumerate() {
        let rest = |at| end(&steps[index + 1..], sentence, at, adverbs);
        match step {
            Step::Word(words) => at = past(words, at)?,
            Step::Optional(words) => return past(words, at).and_then(rest).or_else(|| rest(at)),
            Step::Behind(words, wanted) if follows(words, at) == *wanted => {}
            Step::Ahead(words, wanted) if past(words, at).is_some() == *wanted => {}
            Step::Behind(..) | Step::Ahead(..) => return None,
            Step::Gap => return (at..sentence.tokens.len().min(at + MAX_GAP)).find_map(rest),
        }
    }
    Some(at)
}
