//! Runs a program within limits, and leaves none of its processes behind.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::{Either, select, try_join4};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::CodeExecutor;
use crate::tools::ToolError;

/// How often the memory of the whole tree is added up.
const MEMORY_CHECK: Duration = Duration::from_millis(20);
/// The end of standard error, where a failed program gives its reason.
const SHOWN_ERROR_BYTES: usize = 2_000;

/// Kills a process group when dropped. The sandbox's processes die with the bubblewrap in it.
struct Group(u32);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = rustix::process::Pid::from_raw(self.0.cast_signed()) {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

/// What the program prints. Dropping the future kills it.
pub(super) async fn run(
    mut command: Command,
    input: &str,
    limits: &CodeExecutor,
) -> Result<String, ToolError> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    let mut child = command.spawn()?;
    let (Some(id), Some(mut stdin), Some(stdout), Some(stderr)) =
        (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(ToolError::failed("the program did not start"));
    };
    let group = Group(id);
    let feed = async move {
        // A program that ends early says why on its own.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let wait = async move {
        let status = child.wait().await?;
        // A child that it left running would hold the pipes open.
        drop(group);
        Ok(status)
    };
    let ended =
        try_join4(feed, wait, read(stdout, limits.output_bytes), read(stderr, limits.output_bytes));
    let outgrown = async {
        while resident_bytes(id) <= limits.memory_bytes {
            tokio::time::sleep(MEMORY_CHECK).await;
        }
    };
    let Either::Left((ended, _)) = select(Box::pin(ended), Box::pin(outgrown)).await else {
        let limit = limits.memory_bytes;
        return Err(ToolError::rejected(format!(
            "the program used more than {limit} bytes of memory"
        )));
    };
    let ((), status, printed, errors) = ended?;
    if status.success() {
        return Ok(printed);
    }
    let said = if errors.trim().is_empty() { printed } else { errors };
    let tail = &said[said.ceil_char_boundary(said.len().saturating_sub(SHOWN_ERROR_BYTES))..];
    Err(ToolError::rejected(format!("the program failed ({status}): {}", tail.trim())))
}

async fn read(stream: impl AsyncRead + Unpin, limit: u64) -> Result<String, ToolError> {
    let mut bytes = Vec::new();
    if stream.take(limit.saturating_add(1)).read_to_end(&mut bytes).await? as u64 > limit {
        return Err(ToolError::rejected(format!("the program printed more than {limit} bytes")));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The memory that a process and its descendants hold, files aside; 0 where there is no `/proc`.
fn resident_bytes(root: u32) -> u64 {
    let (mut pending, mut total) = (vec![root], 0);
    while let Some(process) = pending.pop() {
        let mut most = 0;
        // The first thread's figures vanish if it ends before the others.
        for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten()
        {
            let read = |name| fs::read_to_string(thread.path().join(name)).unwrap_or_default();
            pending.extend(read("children").split_whitespace().flat_map(str::parse::<u32>));
            let kibibytes = (read("status").lines())
                .filter_map(|line| line.strip_prefix("RssAnon:").or(line.strip_prefix("RssShmem:")))
                .filter_map(|rest| rest.split_whitespace().next()?.parse::<u64>().ok())
                .sum();
            most = u64::max(most, kibibytes);
        }
        total += most << 10;
    }
    total
}
