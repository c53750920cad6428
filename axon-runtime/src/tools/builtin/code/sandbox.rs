//! The sandbox: Linux namespaces, set up by bubblewrap.

use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::{CodeExecutor, ENVIRONMENT, Runtime};
use crate::tools::ToolError;

/// Threads count too.
const MAX_PROCESSES: u32 = 64;
const MAX_OPEN_FILES: u32 = 128;

/// The system's programs and libraries: all that code can see of this machine.
const VISIBLE: [&str; 8] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"];

/// A command that runs the code on its standard input.
pub(super) fn command(limits: &CodeExecutor, runtime: Runtime) -> Result<Command, ToolError> {
    let mut command = Command::new(bubblewrap()?);
    command.current_dir("/").env_clear().envs(ENVIRONMENT);
    command.envs([("PATH", "/usr/local/bin:/usr/bin:/bin"), ("HOME", "/tmp")]);
    // The kernel holds root to no limit on processes.
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        const NOBODY: u32 = 65534;
        command.uid(NOBODY).gid(NOBODY);
    }
    command.args(["--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"]);
    command.args(["--die-with-parent", "--new-session"]);
    for path in VISIBLE {
        command.args(["--ro-bind-try", path, path]);
    }
    command.args([
        "--size",
        &limits.scratch_bytes.to_string(),
        "--tmpfs",
        "/tmp",
        "--chdir",
        "/tmp",
    ]);
    command.args(["--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/", "--"]);
    // Set inside, where only the sandbox's own processes count against them.
    command.args(["prlimit", "--core=0"]).args([
        format!("--nproc={MAX_PROCESSES}"),
        format!("--nofile={MAX_OPEN_FILES}"),
        format!("--data={}", limits.memory_bytes),
        format!("--fsize={}", limits.scratch_bytes),
    ]);
    command.args(["sh", "-c", r#"cat >"$1" && exec "$0" "$1""#, runtime.program, runtime.file]);
    Ok(command)
}

fn bubblewrap() -> Result<PathBuf, ToolError> {
    // The limit on the memory of a whole tree of processes needs this list.
    if !Path::new("/proc/thread-self/children").exists() {
        return Err(ToolError::failed("the sandbox needs Linux, with /proc/*/task/*/children"));
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&folders).map(|folder| folder.join("bwrap"));
    (candidates.find(|path| path.is_absolute() && path.is_file()))
        .ok_or_else(|| ToolError::failed("bubblewrap (`bwrap`, 0.8 or later) is not installed"))
}
