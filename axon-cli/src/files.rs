//! The files that commands read and write.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use axon_runtime::document::read_text_within;
use axon_runtime::{Limits, files::write_atomically};

use crate::failure::{self, Failure, Outcome};

/// What messages call standard input, for which `-` stands among paths.
pub const STDIN: &str = "<stdin>";

/// Goes through the programs that paths name, even after one fails: a file, those in and under a
/// folder, or `None` for standard input.
pub fn each_program(paths: &[PathBuf], visit: impl Fn(Option<&Path>) -> Outcome) -> Outcome {
    failure::all(paths.iter().map(|path| match path {
        _ if path.as_os_str() == "-" => visit(None),
        _ if path.is_dir() => {
            let mut found = programs_in(path).peekable();
            if found.peek().is_none() {
                return Err(Failure::usage(format_args!("`{}` has no .axon file", path.display())));
            }
            failure::all(found.map(|file| visit(Some(&file?))))
        }
        _ => visit(Some(path)),
    }))
}

fn programs_in(folder: &Path) -> impl Iterator<Item = Outcome<PathBuf>> {
    let entries = ignore::WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).build();
    entries.filter_map(|entry| match entry {
        Ok(entry) => {
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            (is_file && has_extension(entry.path(), "axon")).then(|| Ok(entry.into_path()))
        }
        Err(error) => Some(Err(Failure::new(error))),
    })
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case(wanted))
}

/// Standard input, up to the limit on one input.
pub fn read_stdin() -> Outcome<Vec<u8>> {
    let (limit, mut bytes) = (Limits::default().input_bytes, Vec::new());
    match io::stdin().take(limit as u64 + 1).read_to_end(&mut bytes) {
        Ok(size) if size <= limit => Ok(bytes),
        Ok(_) => Err(Failure::new("standard input is larger than the limit of 64 MiB")),
        Err(error) => Err(Failure::usage(format_args!("cannot read standard input: {error}"))),
    }
}

/// Standard input as text: UTF-8, or UTF-16 with a byte order mark.
pub fn read_stdin_text() -> Outcome<String> {
    match encoding_rs::UTF_8.decode(&read_stdin()?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, _) => {
            Err(Failure::new(format_args!("standard input is not valid {}", encoding.name())))
        }
    }
}

/// Reads a file that this program wrote, which may be larger than any one input.
pub fn read_json_text(path: &Path) -> Outcome<String> {
    Ok(read_text_within(path, 2048)?)
}

/// Replaces a file's content at once, adding a last line break.
pub fn write(path: &Path, text: &str) -> Outcome {
    write_atomically(path, format!("{text}\n").as_bytes())
        .map_err(|error| Failure::new(format_args!("cannot write `{}`: {error}", path.display())))
}

/// Refuses an output that would replace one of the command's own inputs.
pub fn keep_apart(output: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Outcome {
    let Ok(real) = fs::canonicalize(output) else { return Ok(()) };
    if inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == real)) {
        let output = output.display();
        return Err(Failure::usage(format_args!("writing `{output}` would destroy an input")));
    }
    Ok(())
}

/// `a.axon` or `a.ir.json` as `a.EXTENSION`.
pub fn beside(program: &Path, extension: &str) -> PathBuf {
    let stem = program.with_extension("");
    let compiled = stem.extension().is_some_and(|inner| inner == "ir");
    if compiled { &stem } else { program }.with_extension(extension)
}
