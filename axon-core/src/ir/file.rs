//! The IR as a file of JSON.

use serde::{Deserialize, Serialize};

use super::Program;

/// What `axon compile` writes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// The version of this format.
    pub axon_ir: u32,
    /// The provider that `axon run` asks, unless it is told another.
    pub backend: Option<String>,
    /// The program.
    pub program: Program,
}

impl File {
    /// The version of the format that this release reads and writes.
    pub const VERSION: u32 = 1;

    /// The file of a program that has no errors.
    pub fn new(program: Program, backend: Option<String>) -> Self {
        Self { axon_ir: Self::VERSION, backend, program }
    }

    /// Reads a file and [validates](Program::validate) its program, or says why it is no IR.
    pub fn from_json(json: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            axon_ir: u64,
        }
        let malformed = |error| format!("this is not AXON IR: {error}");
        let version = serde_json::from_str::<Header>(json).map_err(malformed)?.axon_ir;
        if version != u64::from(Self::VERSION) {
            return Err(format!(
                "this IR has format version {version}, and this release reads version {}",
                Self::VERSION
            ));
        }
        let file: Self = serde_json::from_str(json).map_err(malformed)?;
        file.program.validate().map_err(|why| format!("this IR is damaged: {why}"))?;
        Ok(file)
    }
}
