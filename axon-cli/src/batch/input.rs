//! Where the rows come from, and in which format.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::columns::{Columns, Record};
use super::{Args, csv, folder, json_lines};
use crate::failure::{Failure, Outcome};

/// A fault of one row is in its record. Any other ends the reading.
pub type Records = Box<dyn Iterator<Item = Outcome<Record>> + Send>;

/// Bytes of UTF-8, or of what claims to be.
pub type Text = BufReader<Box<dyn Read + Send>>;

pub const MOST_IN_A_ROW: usize = 64 << 20;
pub const NOT_UTF_8: &str = "it is not valid UTF-8; save the file as UTF-8";

pub struct Input {
    path: PathBuf,
    delimiter: Option<csv::Delimiter>,
    /// The command's own files, which are no rows even if they lie in the folder.
    own: Vec<PathBuf>,
}

impl Input {
    pub fn new<'a>(args: &Args, own: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { path: args.input.clone(), delimiter: args.delimiter, own: own.cloned().collect() }
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// How many rows there are, unless they come through a pipe.
    pub fn count(&self, columns: &Arc<Columns>) -> Outcome<Option<u64>> {
        if self.is_stdin() || super::output::is_stream(&self.path) {
            return Ok(None);
        }
        match self.open(columns)?.0.try_fold(0, |count, record| record.map(|_| count + 1))? {
            0 => Err(Failure::usage(format_args!("`{}` has no rows", self.path.display()))),
            count => Ok(Some(count)),
        }
    }

    /// The records, and what the user should know about how they are read.
    pub fn open(&self, columns: &Arc<Columns>) -> Outcome<(Records, Vec<String>)> {
        let name = if self.is_stdin() { "stdin".into() } else { self.path.display().to_string() };
        let (records, notes) = self.records(columns).map_err(|why| why.within(&name))?;
        let notes = notes.iter().map(|note| format!("{name}: {note}")).collect();
        Ok((Box::new(records.map(move |record| record.map_err(|why| why.within(&name)))), notes))
    }

    fn records(&self, columns: &Arc<Columns>) -> Outcome<(Records, Vec<String>)> {
        let bytes: Box<dyn Read + Send> = if self.is_stdin() {
            Box::new(io::stdin())
        } else if self.path.is_dir() {
            let own: HashSet<_> = self.own.iter().flat_map(fs::canonicalize).collect();
            return Ok((folder::records(&self.path, own, columns)?, Vec::new()));
        } else {
            Box::new(File::open(&self.path).map_err(Failure::usage)?)
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let mut decoded = decoder.utf8_passthru(true).strip_bom(true).build(bytes);
        let mut first = Vec::new();
        decoded.by_ref().take(64).read_to_end(&mut first).map_err(Failure::usage)?;
        let text: Text = BufReader::new(Box::new(Cursor::new(first.clone()).chain(decoded)));
        let start = first.trim_ascii_start();
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        match (start, extension.to_str().unwrap_or_default()) {
            ([b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..], _) => {
                Err(Failure::usage("it is a workbook or an archive; save the sheet as CSV UTF-8"))
            }
            _ if start.contains(&0) => Err(Failure::usage(
                "it is a binary file, or UTF-16 with no byte order mark; save it as UTF-8",
            )),
            (_, "csv" | "tsv") => csv::records(text, self.delimiter, columns),
            ([b'{', ..], _) | (_, "jsonl" | "ndjson" | "json") => {
                json_lines::records(text, columns)
            }
            _ => csv::records(text, self.delimiter, columns),
        }
    }
}

pub fn row_too_long(line: u64) -> String {
    format!("line {line}: the row is longer than the limit of {} MiB", MOST_IN_A_ROW >> 20)
}
