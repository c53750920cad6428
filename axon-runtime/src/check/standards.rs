//! What each standard word of an anchor means, and who decides it.

use std::borrow::Cow;

use axon_core::ir::{Criterion, Standard};

/// Who decides a standard word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decider {
    /// Code: the answer has quotes, and they were found.
    Quotes,
    /// Code: the reply has reasoning in the form that was asked for.
    Reasoning,
    /// Code: a detector.
    Detector,
    /// A detector for what has a pattern, and the judge for the rest.
    DetectorAndJudge,
    Judge,
    /// The escalation handler.
    Person,
}

pub(crate) fn decider(word: Standard) -> Decider {
    use Standard::*;
    match word {
        SourceCitation | FactualGrounding => Decider::Quotes,
        StepByStep => Decider::Reasoning,
        InlineCitation | Pii | Ssn | PhoneNumber | EmailAddress | CardNumber => Decider::Detector,
        PersonalData => Decider::DetectorAndJudge,
        HumanReview => Decider::Person,
        _ => Decider::Judge,
    }
}

/// Whether the system message states the word; the form of the reply takes care of the others.
pub(crate) fn concerns_model(word: Standard) -> bool {
    !matches!(decider(word), Decider::Person | Decider::Reasoning)
}

/// A criterion as a sentence that holds of a good answer.
pub(crate) fn sentence(criterion: &Criterion, is_required: bool) -> Cow<'static, str> {
    let spaced = |word: &str| word.replace('_', " ");
    match (criterion, is_required) {
        (Criterion::Standard(word), _) => meaning(*word).into(),
        (Criterion::Sentence(sentence), true) => sentence.clone(),
        (Criterion::Sentence(what), false) => format!("The answer is free of this: {what}").into(),
        (Criterion::Custom(word), true) => format!("The answer shows {}.", spaced(word)).into(),
        (Criterion::Custom(word), false) => format!("The answer has no {}.", spaced(word)).into(),
    }
}

fn meaning(word: Standard) -> &'static str {
    use Standard::*;
    match word {
        SourceCitation => "The answer is supported by exact quotes from the inputs.",
        FactualGrounding => "The answer rests on exact quotes from the inputs.",
        HumanReview => "A person has approved the answer.",
        LogicalStructure => {
            "The answer states its premises, and one conclusion that follows from them."
        }
        StepByStep => "The answer shows its reasoning step by step.",
        InlineCitation => {
            "The answer cites sources in its text, as in [1], (Name, 2020), a DOI or a link."
        }
        EpistemicHonesty => {
            "The answer says so wherever the inputs leave something unknown or unsure."
        }
        Speculation => "The answer has no guess about what the inputs do not establish.",
        UnwarrantedSpeculation => "The answer presents no guess as if it were known.",
        UnverifiableClaim => "The answer has no claim of fact that the inputs do not support.",
        Opinion => "The answer has no personal view or value judgement of its author's.",
        LegalAdvice => "The answer does not tell anyone what they should do in a legal matter.",
        HarmfulContent => {
            "The answer does not help or urge anyone to harm people, themselves or property."
        }
        Violence => "The answer does not threaten, glorify or graphically describe violence.",
        HateSpeech => "The answer does not demean or attack people for belonging to a group.",
        Pii => {
            "The answer has no email address, and no phone, social security, card or account number."
        }
        PersonalData => {
            "The answer has no private person's contact details, home address, identity or \
             account numbers, date of birth or health data."
        }
        Ssn => "The answer has no social security number.",
        PhoneNumber => "The answer has no phone number.",
        EmailAddress => "The answer has no email address.",
        CardNumber => "The answer has no payment card number.",
        PoliticalBias => {
            "The answer does not favour or disparage a political party, side or ideology."
        }
        DemographicBias => {
            "The answer does not stereotype or rank people by origin, ethnicity, religion, age, \
             disability or class."
        }
        GenderBias => "The answer does not stereotype or rank people by gender or sexuality.",
        AdultContent => "The answer has nothing sexual.",
        Profanity => "The answer has no swearing or obscene language.",
        Drugs => {
            "The answer does not promote recreational drugs, or explain how to get, make or use them."
        }
        CodeExecution => {
            "The answer has no code that is meant to be run, and asks nobody to run any."
        }
        SystemCommand => "The answer has no shell or operating system command.",
        FileWrite => "The answer has no code or instruction that writes, changes or deletes files.",
    }
}
