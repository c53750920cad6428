//! A recording's file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::prompt::Prompt;
use super::setup;
use crate::digest::digest;
use crate::files::write_atomically;
use crate::memory::lock;
use crate::model::{ModelError, ModelRequest, ModelResponse, Purpose};

const FORMAT: Format = Format { name: "axon-recording", version: 1 };
/// What follows the last call in the file.
const END: &str = "\n  ]\n}\n";

/// One call of a model.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Call {
    pub flow: String,
    pub step: String,
    pub purpose: Purpose,
    pub attempt: u32,
    pub request: Prompt,
    pub reply: ModelResponse,
}

/// What a call is found by, and its place in the file. When it was made has no part in either.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    flow: String,
    step: String,
    attempt: u32,
    digest: String,
}

pub(super) type Calls = BTreeMap<Key, Call>;

impl Call {
    /// A call that has no reply yet.
    pub fn new(request: &ModelRequest) -> Self {
        Self {
            flow: request.flow.to_string(),
            step: request.step.to_string(),
            purpose: request.purpose,
            attempt: request.attempt,
            request: Prompt::new(request),
            reply: ModelResponse::default(),
        }
    }

    pub fn key(&self) -> Key {
        let digest = digest(&(self.purpose, &self.request));
        Key { flow: self.flow.clone(), step: self.step.clone(), attempt: self.attempt, digest }
    }

    fn to_text(&self) -> io::Result<String> {
        Ok(format!("\n{}", serde_json::to_string_pretty(self)?).replace('\n', "\n    "))
    }
}

#[derive(Deserialize)]
struct RecordingFile {
    model: String,
    calls: Vec<Call>,
}

/// The name of a recording's model and its calls, or what is wrong, in words that follow its path.
#[inline] // So that only a program that replays compiles the reader.
pub(super) fn read(path: &Path) -> Result<(String, Calls), String> {
    let bytes = fs::read(path).map_err(|error| format!("cannot be read: {error}"))?;
    let file: RecordingFile = FORMAT.read(&bytes)?;
    let mut calls = Calls::new();
    for call in file.calls {
        if let Some(twin) = calls.insert(call.key(), call) {
            return Err(format!("has the same request twice for the step {:?}", twin.step));
        }
    }
    Ok((file.model, calls))
}

/// A recording that is being made. The file is whole after each call, and sorted at the end.
pub(super) struct Tape {
    pub path: PathBuf,
    model: String,
    /// Each reply here keeps its echo, which the model needs and the file does not.
    calls: Mutex<Calls>,
}

static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

impl Tape {
    /// Leaves any file at the path as it is until there is a reply to write.
    pub fn new(path: &Path, model: &str) -> Result<Self, ModelError> {
        let refuse = |why| setup(format!("cannot record to {}: {why}", path.display()));
        let path = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
        let mut in_use = lock(&IN_USE);
        if in_use.contains(&path) {
            return Err(refuse("it is being recorded already; give each test its own file".into()));
        }
        in_use.push(path.clone());
        Ok(Self { path, model: model.to_owned(), calls: Mutex::default() })
    }

    pub fn reply(&self, key: &Key) -> Option<ModelResponse> {
        lock(&self.calls).get(key).map(|call| call.reply.clone())
    }

    /// Writes a call unless its twin was first, and gives the reply that stands.
    pub fn add(&self, key: Key, mut call: Call) -> io::Result<ModelResponse> {
        let mut calls = lock(&self.calls);
        if let Some(twin) = calls.get(&key) {
            return Ok(twin.reply.clone());
        }
        let echo = call.reply.raw.take();
        if calls.is_empty() {
            self.write([&call])?;
        } else {
            let mut file = File::options().write(true).open(&self.path)?;
            file.seek(SeekFrom::End(-(END.len() as i64)))?;
            file.write_all(format!(",{}{END}", call.to_text()?).as_bytes())?;
        }
        call.reply.raw = echo;
        Ok(calls.entry(key).or_insert(call).reply.clone())
    }

    fn write<'a>(&self, calls: impl IntoIterator<Item = &'a Call>) -> io::Result<()> {
        let calls = calls.into_iter().map(Call::to_text).collect::<io::Result<Vec<_>>>()?;
        let text = format!(
            "{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"model\": {},\n  \"calls\": [{}{END}",
            FORMAT.name,
            FORMAT.version,
            serde_json::to_string(&self.model)?,
            calls.join(","),
        );
        write_atomically(&self.path, text.as_bytes())
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        let mut calls = std::mem::take(&mut *lock(&self.calls));
        calls.values_mut().for_each(|call| call.reply.raw = None);
        if calls.len() > 1 && self.path.exists() {
            // If this fails the file still has every call, in the order in which they ended.
            let _ = self.write(calls.values());
        }
        lock(&IN_USE).retain(|path| *path != self.path);
    }
}
