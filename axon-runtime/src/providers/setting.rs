//! Parts of a request that a model may reject, and that the request can do without.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Mutex, PoisonError};

use super::dialect::Translated;

/// A part of a request that can be left out. Of two that an error might mean, the first is blamed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Setting {
    Temperature,
    Seed,
    /// A level of effort above `high`.
    TopEffort,
    Effort,
    /// The older name of Chat Completions' limit.
    MaxTokensName,
    StreamUsage,
    CacheMarks,
    /// An image whose text is in the prompt too.
    Image,
    /// A PDF whose text is in the prompt too.
    Pdf,
    /// Native structured output.
    Schema,
}

impl Setting {
    const ALL: [Self; 10] = [
        Self::Temperature,
        Self::Seed,
        Self::TopEffort,
        Self::Effort,
        Self::MaxTokensName,
        Self::StreamUsage,
        Self::CacheMarks,
        Self::Image,
        Self::Pdf,
        Self::Schema,
    ];

    fn bit(self) -> u16 {
        1 << self as u16
    }

    /// The words by which providers' errors name it.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Temperature => &["temperature"],
            Self::Seed => &["seed"],
            Self::TopEffort | Self::Effort => &[
                "effort",
                "thinking_level",
                "thinkinglevel",
                "thinking level",
                "think value",
                "support thinking",
            ],
            Self::MaxTokensName => &["max_completion_tokens"],
            Self::StreamUsage => &["stream_options", "include_usage"],
            Self::CacheMarks => &["cache_control", "prompt_cache"],
            Self::Image => &["image", "multimodal"],
            Self::Pdf => {
                &["pdf", "file", "content[].type", "content type", "invalid message format"]
            }
            Self::Schema => &[
                "response_format",
                "response format",
                "schema",
                "grammar",
                "structured output",
                "text.format",
                "output_config.format",
                "output format",
                "json mode",
                "for format",
            ],
        }
    }

    /// What to tell the caller, if leaving it out could be noticed.
    fn warning(self) -> Option<&'static str> {
        Some(match self {
            Self::Temperature => "takes no temperature, so it is left out",
            Self::Seed => "takes no seed, so it is left out",
            Self::TopEffort => "takes no effort above high, so that is used",
            Self::Effort => "takes no effort setting, so it is left out",
            Self::StreamUsage => "takes no `stream_options`, so streams may report no usage",
            Self::CacheMarks => "takes no cache breakpoints, so they are left out",
            Self::Image => "reads no images, so it gets only their text",
            Self::Pdf => "is sent only the text of a PDF",
            Self::Schema => "rejected the reply's schema, so only the prompt describes the reply",
            Self::MaxTokensName => return None,
        })
    }
}

/// What a model is known to reject.
#[derive(Default)]
pub(super) struct Rejections {
    settings: AtomicU16,
    /// Hashes of the latest schemas that were too much for a model that takes others.
    schemas: Mutex<Vec<u64>>,
}

/// How an error says that a model takes no such file at all.
const NO_FILES: &[&str] = &[
    "does not support",
    "input is not supported",
    "only supported",
    "multimodal",
    "content[].type",
    "content type",
    "part type",
    "invalid message format",
];

const REMEMBERED_SCHEMAS: usize = 256;

/// Which settings one call sends.
pub(super) struct Choices<'a> {
    known: &'a Rejections,
    sent: u16,
    sent_schema: u64,
    dropped: u16,
    /// Those of `dropped` where it was this schema or this file that was rejected, rather than any.
    only_here: u16,
}

impl<'a> Choices<'a> {
    pub fn new(known: &'a Rejections) -> Self {
        Self { known, sent: 0, sent_schema: 0, dropped: 0, only_here: 0 }
    }

    /// Whether to send a setting that the request has; if so, it counts as sent.
    pub fn send(&mut self, setting: Setting) -> bool {
        let unwanted = self.dropped | self.known.settings.load(Ordering::Relaxed);
        let send = unwanted & setting.bit() == 0;
        self.sent = if send { self.sent | setting.bit() } else { self.sent & !setting.bit() };
        send
    }

    /// Whether to send this schema; if so, it counts as sent.
    pub fn send_schema(&mut self, schema: &Translated) -> bool {
        let schemas = self.known.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        let rejected = schemas.contains(&schema.hash);
        drop(schemas);
        self.sent_schema = schema.hash;
        !rejected && self.send(Setting::Schema)
    }

    /// Notes a setting that the request has and the provider never takes.
    pub fn leave_out(&mut self, setting: Setting) {
        self.dropped |= setting.bit();
    }

    pub fn was_sent(&self, setting: Setting) -> bool {
        self.sent & setting.bit() != 0
    }

    /// Drops the setting that an error names. Says whether there was one.
    pub fn drop_blamed(&mut self, error: &str) -> bool {
        let error = error.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
        // Such an error lists the schema's fields, which may be called "seed" or "image".
        let this_schema = self.was_sent(Setting::Schema)
            && says(Setting::Schema.names())
            && says(&["invalid schema", "invalid json schema", "too ", "grammar", "properties"]);
        let named = |setting: &Setting| self.was_sent(*setting) && says(setting.names());
        let blamed =
            this_schema.then_some(Setting::Schema).or(Setting::ALL.into_iter().find(named));
        let Some(blamed) = blamed else { return false };
        // One damaged file must not keep every later one from the model.
        let this_file = matches!(blamed, Setting::Image | Setting::Pdf) && !says(NO_FILES);
        if this_schema || this_file {
            self.only_here |= blamed.bit();
        }
        self.dropped |= blamed.bit();
        self.sent = 0;
        true
    }

    /// Remembers what was dropped, now that the call has worked without it, and warns of what no
    /// earlier call has.
    pub fn settle(&self, model: &str) -> Vec<String> {
        if self.dropped == 0 {
            return Vec::new();
        }
        let general = self.dropped & !self.only_here;
        let mut new = general & !self.known.settings.fetch_or(general, Ordering::Relaxed);
        let mut schemas = self.known.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        if self.only_here & Setting::Schema.bit() != 0 && !schemas.contains(&self.sent_schema) {
            schemas.insert(0, self.sent_schema);
            schemas.truncate(REMEMBERED_SCHEMAS);
            new |= Setting::Schema.bit();
        }
        if self.dropped & Setting::Effort.bit() != 0 {
            new &= !Setting::TopEffort.bit();
        }
        let bad_file = self.only_here & !Setting::Schema.bit() != 0;
        (Setting::ALL.into_iter())
            .filter(|setting| new & setting.bit() != 0)
            .filter_map(Setting::warning)
            .chain(bad_file.then_some("rejected a file, so it got only that file's text"))
            .map(|warning| format!("{model} {warning}"))
            .collect()
    }
}
