//! F1 over pairs of a sentence and a type. `--nocapture` prints the figures.

use std::collections::BTreeSet;

use axon_lens::{BeliefType, extract};

#[derive(Default)]
struct Score {
    right: f64,
    found: f64,
    labelled: f64,
    mistakes: Vec<String>,
}

impl Score {
    fn of(cases: &str) -> Self {
        let (mut score, mut labels) = (Self::default(), BTreeSet::<BeliefType>::new());
        for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(names) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                labels = names.split_whitespace().map(|name| name.parse().unwrap()).collect();
                continue;
            }
            let found: BTreeSet<_> =
                extract(&line.replace("\\n", "\n")).iter().map(|belief| belief.kind).collect();
            score.right += found.intersection(&labels).count() as f64;
            score.found += found.len() as f64;
            score.labelled += labels.len() as f64;
            if found != labels {
                score.mistakes.push(format!("{found:?} for {labels:?}: {line}"));
            }
        }
        let (precision, recall) = (score.right / score.found, score.right / score.labelled);
        println!("F1 {:.3}, precision {precision:.3}, recall {recall:.3}", score.f1());
        score
    }

    fn f1(&self) -> f64 {
        2.0 * self.right / (self.found + self.labelled)
    }
}

#[test]
fn the_sentences_that_the_rules_were_tuned_on_stay_right() {
    let score = Score::of(include_str!("tuning.txt"));
    assert!(score.mistakes.is_empty(), "{}", score.mistakes.join("\n"));
}

#[test]
fn sentences_that_the_rules_were_not_tuned_on_reach_the_target() {
    // The mistakes are not shown, so that nobody is led to tune to them.
    assert!(Score::of(include_str!("held_out.txt")).f1() >= 0.8);
}
