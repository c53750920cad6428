//! `axon fmt`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use axon_core::Compilation;
use axon_core::format::{FormatError, format};
use axon_core::syntax::MAX_SOURCE_BYTES;
use axon_runtime::files::write_atomically;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, escaped};
use crate::{diagnostics, files};

/// The largest source takes twice its size in UTF-16, after the byte order mark.
const MAX_FILE_BYTES: usize = 2 * MAX_SOURCE_BYTES + 2;

#[derive(clap::Args)]
pub struct Args {
    /// Programs, folders to look for them in, or `-` to go from standard input to standard output
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing; list what would change, and exit with 1 if anything would
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Outcome {
    files::each_program(&args.paths, |path| match path {
        Some(path) => file(path, args.check),
        None => standard_input(args.check),
    })
}

fn file(path: &Path, check: bool) -> Outcome {
    let name = path.to_string_lossy();
    let file = File::open(path).map_err(|error| io_failure("read", &name, &error))?;
    let formatted = Formatted::read(&name, file)?;
    if check {
        return formatted.check(&name);
    }
    if formatted.before == formatted.after {
        return Ok(());
    }
    // Replacing a file needs only the folder's leave, which would undo the user's protection.
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return Err(Failure::new(format_args!("cannot write `{name}`: it is read-only")));
    }
    write_atomically(path, &formatted.bytes()).map_err(|error| io_failure("write", &name, &error))
}

fn standard_input(check: bool) -> Outcome {
    let name = files::STDIN;
    let formatted = Formatted::read(name, io::stdin())?;
    if check {
        return formatted.check(name);
    }
    // Not through `terminal`: an editor puts these exact bytes in place of its text.
    let mut output = io::stdout();
    match output.write_all(&formatted.bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io_failure("write", "<stdout>", &error))
        }
        _ => Ok(()),
    }
}

fn io_failure(verb: &str, name: &str, error: &io::Error) -> Failure {
    let message = format!("cannot {verb} `{name}`: {error}");
    match error.kind() {
        io::ErrorKind::NotFound => Failure::usage(message),
        _ => Failure::new(message),
    }
}

/// A program before and after. Both texts keep the file's byte order mark and line ends.
struct Formatted {
    before: String,
    after: String,
    encoding: &'static Encoding,
}

impl Formatted {
    fn read(name: &str, input: impl Read) -> Outcome<Self> {
        let refuse = |why: &str| Failure::new(format_args!("cannot format `{name}`: {why}"));
        let mut bytes = Vec::new();
        (input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| io_failure("read", name, &error))?;
        if bytes.len() > MAX_FILE_BYTES {
            let limit = MAX_SOURCE_BYTES >> 20;
            return Err(refuse(&format!("it is larger than the limit of {limit} MiB")));
        }
        let encoding = Encoding::for_bom(&bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let before = (encoding.decode_without_bom_handling_and_without_replacement(&bytes))
            .filter(|text| !text.contains('\0'))
            .ok_or_else(|| {
                refuse(&format!("it is not {} text; save it as UTF-8", encoding.name()))
            })?
            .into_owned();
        match format(&before) {
            Ok(after) => Ok(Self { before, after, encoding }),
            Err(error) => {
                let failure = refuse(&error.to_string());
                if let FormatError::Syntax(diagnostics) = error {
                    let mut faults = Compilation { diagnostics, ..Compilation::default() };
                    faults.sources.add(name, before);
                    diagnostics::report(&faults);
                }
                Err(failure)
            }
        }
    }

    /// Names the first line that would change, if any would.
    fn check(&self, name: &str) -> Outcome {
        if self.before == self.after {
            return Ok(());
        }
        let pairs = self.before.split_inclusive('\n').zip(self.after.split_inclusive('\n'));
        let line = pairs.take_while(|(before, after)| before == after).count() + 1;
        terminal::print(format_args!("{}:{line}: not formatted", escaped(name)))?;
        Err(Failure::REPORTED)
    }

    fn bytes(self) -> Vec<u8> {
        let units = self.after.encode_utf16();
        match self.encoding {
            encoding if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            _ => self.after.into_bytes(),
        }
    }
}
