//! News of slow work, on standard error.

use std::io::{Write, stderr};
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// Where downloads show their bars. A program adds its own here, so that neither overwrites the other.
pub static PROGRESS_BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Writes a line. Unlike `eprintln!`, it does not panic when nobody reads it.
pub fn notice(line: &str) {
    let _ = PROGRESS_BARS.suspend(|| writeln!(stderr(), "{line}"));
}

/// Writes a line and, on a terminal, shows a bar below it until the bar is dropped.
pub fn bar(line: &str, bytes: u64) -> ProgressBar {
    notice(line);
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    PROGRESS_BARS
        .add(ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear))
}
