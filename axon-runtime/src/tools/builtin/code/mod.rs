//! `CodeExecutor`.

mod process;
mod sandbox;

use std::sync::Mutex;

use async_trait::async_trait;
use tokio::process::Command;

use super::info;
use crate::ErrorKind;
use crate::tools::{Declaration, Invocation, Tool, ToolError, ToolInfo, ToolOutput};

/// `CodeExecutor`: what a Python, JavaScript or shell program prints, run in a sandbox.
#[derive(Debug, Clone, Copy)]
pub struct CodeExecutor {
    /// The most memory for the program and its children together: 512 MiB.
    pub memory_bytes: u64,
    /// The most in the sandbox's scratch folder: 64 MiB.
    pub scratch_bytes: u64,
    /// The most that it may print on each stream: 1 MiB.
    pub output_bytes: u64,
}

impl Default for CodeExecutor {
    fn default() -> Self {
        Self { memory_bytes: 512 << 20, scratch_bytes: 64 << 20, output_bytes: 1 << 20 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Runtime {
    language: &'static str,
    program: &'static str,
    file: &'static str,
}

impl Runtime {
    fn of(declaration: &Declaration) -> Result<Self, ToolError> {
        let (language, program, file) = match declaration.runtime.as_deref().unwrap_or("python") {
            "python" | "python3" => ("Python", "python3", "main.py"),
            "javascript" | "node" => ("JavaScript (Node.js)", "node", "main.js"),
            "bash" | "shell" | "sh" => ("Bash", "bash", "main.sh"),
            other => {
                let why =
                    format!("its `runtime` is `python`, `javascript` or `bash`, not `{other}`");
                return Err(ToolError::fatal(ErrorKind::Setup, why));
            }
        };
        Ok(Self { language, program, file })
    }
}

/// All of a program's environment, beside `PATH` and its scratch folder.
const ENVIRONMENT: [(&str, &str); 3] =
    [("LANG", "C.UTF-8"), ("PYTHONUTF8", "1"), ("OMP_NUM_THREADS", "1")];

impl CodeExecutor {
    async fn run(
        &self,
        runtime: Runtime,
        sandboxed: bool,
        code: &str,
    ) -> Result<String, ToolError> {
        if sandboxed {
            return process::run(sandbox::command(self, runtime)?, code, self).await;
        }
        let scratch = tempfile::tempdir()?;
        std::fs::write(scratch.path().join(runtime.file), code)?;
        let inherited = ["PATH", "SYSTEMROOT"].map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(runtime.program);
        command.arg(runtime.file).current_dir(&scratch).env_clear().envs(ENVIRONMENT);
        command.envs(inherited.into_iter().flatten());
        command.envs(["HOME", "TMPDIR"].map(|name| (name, scratch.path())));
        // Outside the sandbox, a program that fails may have changed anything first.
        process::run(command, "", self).await.map_err(ToolError::after_acting)
    }
}

fn is_sandboxed(declaration: &Declaration) -> bool {
    declaration.sandbox != Some(false)
}

#[async_trait]
impl Tool for CodeExecutor {
    async fn prepare(&self, declaration: &Declaration) -> Result<ToolInfo, ToolError> {
        /// The ways of running that an empty program has shown to work.
        static WORKING: Mutex<Vec<(Runtime, bool)>> = Mutex::new(Vec::new());

        let way @ (runtime, sandboxed) = (Runtime::of(declaration)?, is_sandboxed(declaration));
        if !WORKING.lock()?.contains(&way) {
            Self::default().run(runtime, sandboxed, "").await.map_err(|why| {
                let program = runtime.program;
                ToolError::unavailable(match sandboxed {
                    true => format!(
                        "cannot run `{program}` in a sandbox: {why}; to run code with all of this \
                         user's rights instead, declare `sandbox: false`"
                    ),
                    false => format!("cannot run `{program}`: {why}"),
                })
            })?;
            WORKING.lock()?.push(way);
        }
        let network = if sandboxed { " It has no network." } else { "" };
        let about = format!(
            "Runs a {} program and gives what it prints. Nothing is kept between calls.{network}",
            runtime.language
        );
        Ok(info(about, &["code"], &[], 30))
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        let (runtime, code) = (Runtime::of(call.declaration)?, call.argument::<String>(0)?);
        let printed = self.run(runtime, is_sandboxed(call.declaration), &code).await?;
        Ok(ToolOutput::text(printed.trim_end_matches(['\r', '\n'])))
    }
}
