//! Finds the phrases that signal a belief, and drops those that are denied or only asked about.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::confidence::Markers;
use super::pattern::Pattern;
use super::sentences::Sentence;
use super::words::{Vocabulary, WordSet};
use crate::BeliefType;

pub static CUES: LazyLock<Cues> = LazyLock::new(|| Cues::new(include_str!("cues.txt")));

/// A phrase in a sentence that signals a belief.
pub struct Cue {
    pub kind: BeliefType,
    pub words: Range<usize>,
    /// Where the cause or the source stands.
    pub evidence: Option<Side>,
}

#[derive(Clone, Copy)]
pub enum Side {
    Before,
    After,
}

pub struct Cues {
    pub vocabulary: Vocabulary,
    pub conjunctions: WordSet,
    pub links: WordSet,
    pub markers: Markers,
    adverbs: WordSet,
    negations: WordSet,
    transparent: WordSet,
    rules: Vec<Rule>,
    /// For each word, the rules that can begin with it.
    starting: Vec<Vec<usize>>,
}

struct Rule {
    pattern: Pattern,
    meaning: Meaning,
    /// The words that can come second. Most rules fail on this alone.
    second: Option<WordSet>,
    /// Other phrases may stand among its words.
    has_gap: bool,
}

#[derive(Clone, Copy)]
enum Meaning {
    Belief(BeliefType, Option<Side>),
    /// It only looks like a cue.
    Nothing,
    /// The rest of the clause is not claimed to be true.
    Unasserted,
}

impl Meaning {
    fn new(heading: &str) -> Self {
        let (name, side) = match heading.split_once(", evidence ") {
            Some((name, "before")) => (name, Some(Side::Before)),
            Some((name, "after")) => (name, Some(Side::After)),
            _ => (heading, None),
        };
        match name {
            "nothing" => Self::Nothing,
            "unasserted" => Self::Unasserted,
            _ => Self::Belief(name.parse().expect("a heading names a type"), side),
        }
    }
}

impl Cues {
    fn new(source: &'static str) -> Self {
        let mut classes: HashMap<&str, Vec<&str>> = HashMap::new();
        let (mut meaning, mut patterns) = (Meaning::Nothing, Vec::new());
        for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(heading) = line.strip_prefix('[') {
                meaning = Meaning::new(heading.trim_end_matches(']'));
            } else if let Some((name, words)) = line.split_once(" = ") {
                classes.entry(name).or_default().extend(words.split(' '));
            } else {
                patterns.push((line, meaning));
            }
        }
        let in_patterns = patterns
            .iter()
            .flat_map(|(line, _)| line.split([' ', '|', '<', '>', '!', '?', '*', '^', '$']));
        let spellings = in_patterns.chain(classes.values().flatten().copied());
        let vocabulary =
            Vocabulary::new(spellings.filter(|word| !word.is_empty() && !word.starts_with('@')));
        let set = |words: &str| {
            vocabulary.set(words.split('|').flat_map(|word| {
                if word.starts_with('@') { classes[word].clone() } else { vec![word] }
            }))
        };

        let mut starting = vec![Vec::new(); vocabulary.len()];
        let (mut rules, adverbs) = (Vec::new(), set("@adverb"));
        for (line, meaning) in patterns {
            let pattern = Pattern::new(line, set);
            pattern.first_words().words().for_each(|word| starting[word.index()].push(rules.len()));
            let second = pattern.second_words().map(|words| words.union(&adverbs));
            rules.push(Rule { has_gap: pattern.has_gap(), second, pattern, meaning });
        }
        Self {
            conjunctions: set("@conjunction"),
            links: set("@link|@be|@modal|@adverb"),
            markers: Markers::new(set),
            adverbs,
            negations: set("@negation"),
            transparent: set("@adverb|@transparent"),
            vocabulary,
            rules,
            starting,
        }
    }

    /// Puts a sentence's cues in `found`, in order. Of the phrases at one word, the longest wins.
    pub fn find(&self, sentence: &Sentence, found: &mut Vec<Cue>) {
        found.clear();
        let (mut at, mut is_asserted) = (0, true);
        while let Some(token) = sentence.tokens.get(at) {
            is_asserted |= token.word.is_pause();
            let (mut longest, earlier) = (None, found.len());
            let next = sentence.word(at + 1);
            let rules = self.starting[token.word.index()].iter().map(|&rule| &self.rules[rule]);
            for rule in
                rules.filter(|rule| rule.second.as_ref().is_none_or(|words| words.contains(next)))
            {
                match rule.pattern.end(sentence, at, &self.adverbs) {
                    Some(_) if rule.has_gap => {
                        found.extend(self.cue(sentence, rule.meaning, at..at + 1, is_asserted))
                    }
                    Some(end) if longest.is_none_or(|(known, _)| end > known) => {
                        longest = Some((end, rule.meaning))
                    }
                    _ => {}
                }
            }
            if matches!(longest, Some((_, Meaning::Nothing))) {
                found.truncate(earlier);
            }
            let (end, meaning) = longest.unwrap_or((at + 1, Meaning::Nothing));
            found.extend(self.cue(
                sentence,
                meaning,
                at..end.min(sentence.tokens.len()),
                is_asserted,
            ));
            is_asserted &= !matches!(meaning, Meaning::Unasserted);
            at = end;
        }
    }

    fn cue(
        &self,
        sentence: &Sentence,
        meaning: Meaning,
        words: Range<usize>,
        is_asserted: bool,
    ) -> Option<Cue> {
        use BeliefType::*;
        let Meaning::Belief(kind, evidence) = meaning else { return None };
        let is_denied = self.is_denied(sentence, words.start);
        let stands = match kind {
            // "Not because of X" is a belief about causes too, but X is no evidence for it.
            Causal | Evidence => is_asserted && !sentence.is_question,
            Contradiction | Uncertainty => is_asserted && !is_denied,
            Assumption | SelfCorrection => !is_denied,
            Intention | Planning => true,
        };
        let evidence = evidence.filter(|_| !is_denied);
        (stands && (!sentence.is_question || words.start == 0)).then_some(Cue {
            kind,
            words,
            evidence,
        })
    }

    /// Whether a negation governs this word.
    pub fn is_denied(&self, sentence: &Sentence, at: usize) -> bool {
        let mut before = sentence.tokens[..at].iter().rev().take(4).map(|token| token.word);
        before
            .find(|&word| !self.transparent.contains(word))
            .is_some_and(|word| self.negations.contains(word))
    }
}
