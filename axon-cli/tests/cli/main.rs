//! Each command, through the binary.

mod batch;
mod browser;
mod check;
mod compile;
mod describe;
mod eval;
mod fmt;
mod folder;
#[cfg(feature = "full")]
mod full;
mod lease;
mod lens;
mod lsp;
mod parse;
mod repl;
mod run;
#[cfg(unix)]
mod terminal;
mod trace;

use folder::Folder;

#[test]
fn the_version_and_help_are_results_and_an_unknown_command_is_bad_usage() {
    let folder = Folder::new();
    let version = concat!("axon ", env!("CARGO_PKG_VERSION"), "\n");
    assert_eq!(folder.axon("version").exits(0).stdout, version);
    assert_eq!(folder.axon("-V").exits(0).stdout, version);
    folder.axon("").exits(0).prints("Usage:");
    folder.axon("chek").exits(2).says("check");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Folder::new().axon(&format!("completions {shell}")).exits(0).prints("check");
    }
}
