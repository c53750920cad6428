//! The language's closed word lists.

use serde::{Deserialize, Serialize};

/// An enum whose variants are words of the language.
pub trait Word: Copy + 'static {
    /// Every variant.
    const ALL: &'static [Self];

    /// The word as a program writes it.
    fn word(self) -> &'static str;

    /// The variant for a word.
    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|variant| variant.word() == word)
    }
}

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant,)*
        }

        impl Word for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }
    )*};
}

words! {
    /// A persona's `tone`.
    Tone {
        Precise = "precise", Friendly = "friendly", Formal = "formal", Casual = "casual",
        Analytical = "analytical", Diplomatic = "diplomatic", Assertive = "assertive",
        Empathetic = "empathetic", Technical = "technical", Conversational = "conversational",
        Creative = "creative",
    }
    /// A context's `depth`.
    Depth { Shallow = "shallow", Standard = "standard", Deep = "deep", Exhaustive = "exhaustive" }
    /// How long a memory lasts.
    Store { Session = "session", Persistent = "persistent", None = "none", Ephemeral = "ephemeral" }
    /// How a memory is searched.
    Retrieval { Exact = "exact", Semantic = "semantic", Hybrid = "hybrid" }
    /// How hard the model works; `strict` asks for the same bytes on every run.
    Effort { Low = "low", Medium = "medium", High = "high", Max = "max", Strict = "strict" }
    /// The wait between attempts.
    Backoff { None = "none", Linear = "linear", Exponential = "exponential" }
    /// A way to reason.
    Strategy {
        ChainOfThought = "chain_of_thought", TreeOfThought = "tree_of_thought", Debate = "debate",
        Socratic = "socratic", Analogical = "analogical", CaseBased = "case_based",
        Counterfactual = "counterfactual", Defeasible = "defeasible",
        ProposeCritiqueRefine = "propose_critique_refine",
    }
    /// How a weave combines its sources.
    WeaveStyle {
        Synthesise = "synthesise", Reconcile = "reconcile", Rank = "rank", Consensus = "consensus",
    }
    /// The form of a weave's result.
    WeaveFormat { Markdown = "markdown", Structured = "structured", List = "list", Ranked = "ranked" }
    /// A word that an anchor may require or reject with no checker from Rust.
    Standard {
        SourceCitation = "source_citation", FactualGrounding = "factual_grounding",
        HumanReview = "human_review", LogicalStructure = "logical_structure",
        StepByStep = "step_by_step", InlineCitation = "inline_citation",
        EpistemicHonesty = "epistemic_honesty",
        Speculation = "speculation", UnwarrantedSpeculation = "unwarranted_speculation",
        UnverifiableClaim = "unverifiable_claim", Opinion = "opinion", LegalAdvice = "legal_advice",
        HarmfulContent = "harmful_content", Violence = "violence", HateSpeech = "hate_speech",
        Pii = "pii", PersonalData = "personal_data", Ssn = "ssn", PhoneNumber = "phone_number",
        EmailAddress = "email_address", CardNumber = "card_number",
        PoliticalBias = "political_bias", DemographicBias = "demographic_bias",
        GenderBias = "gender_bias", AdultContent = "adult_content", Profanity = "profanity",
        Drugs = "drugs", CodeExecution = "code_execution", SystemCommand = "system_command",
        FileWrite = "file_write",
    }
}

impl Standard {
    /// Whether the word belongs under `require`; the others belong under `reject`.
    pub fn is_requirement(self) -> bool {
        matches!(
            self,
            Self::SourceCitation
                | Self::FactualGrounding
                | Self::HumanReview
                | Self::LogicalStructure
                | Self::StepByStep
                | Self::InlineCitation
                | Self::EpistemicHonesty
        )
    }
}
