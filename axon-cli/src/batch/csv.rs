//! Rows as CSV, the way spreadsheets save it.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use clap::ValueEnum;
use csv::{ByteRecord, ReaderBuilder};

use super::columns::{Cell, Column, Columns, Record, listed};
use super::input::{MOST_IN_A_ROW, NOT_UTF_8, Records, Text, row_too_long};
use crate::failure::{Failure, Outcome};

/// The header is looked for in this many bytes and rows, since a title may stand above it.
const HEADER_BYTES: u64 = 64 << 10;
const HEADER_ROWS: usize = 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Delimiter {
    #[value(alias = ",")]
    Comma = b',' as isize,
    #[value(alias = ";")]
    Semicolon = b';' as isize,
    Tab = b'\t' as isize,
    #[value(alias = "|")]
    Pipe = b'|' as isize,
}

pub fn records(
    mut text: Text,
    delimiter: Option<Delimiter>,
    columns: &Arc<Columns>,
) -> Outcome<(Records, Vec<String>)> {
    let mut start = Vec::new();
    text.by_ref().take(HEADER_BYTES).read_to_end(&mut start).map_err(Failure::new)?;
    let Some(header) = Header::find(&start, delimiter, columns)? else {
        return Ok((Box::new(std::iter::empty()), Vec::new()));
    };
    let mut notes: Vec<_> =
        columns.note_unused(header.names.iter().map(|n| &**n)).into_iter().collect();
    if header.titles > 0 {
        notes.push(format!("line {} is the header, so what is above it is skipped", header.line));
    }
    let lines =
        Lines::new(Cursor::new(start).chain(text), header.delimiter).skip(header.titles + 1);
    let columns = columns.clone();
    let records = lines
        .filter_map(move |line| line.and_then(|line| header.record(line, &columns)).transpose());
    Ok((Box::new(records), notes))
}

struct Header {
    delimiter: Delimiter,
    line: u64,
    /// How many rows come before it.
    titles: usize,
    names: Vec<String>,
    /// For each name, the wanted column that it is.
    places: Vec<Option<usize>>,
}

impl Header {
    /// The row and the delimiter that name the most wanted columns; none if there is no row.
    fn find(start: &[u8], chosen: Option<Delimiter>, columns: &Columns) -> Outcome<Option<Self>> {
        let delimiters = Delimiter::value_variants().iter().copied();
        let candidates = delimiters
            .filter(|one| chosen.is_none_or(|chosen| chosen == *one))
            .flat_map(|delimiter| {
                let lines = Lines::new(start, delimiter).map_while(Result::ok).take(HEADER_ROWS);
                lines.enumerate().map(move |(titles, line)| {
                    let names: Vec<_> = line.cells.iter().map(cell_text).collect();
                    let places = names.iter().map(|name| columns.find(name)).collect();
                    Self { delimiter, line: line.number, titles, names, places }
                })
            });
        let best = candidates.min_by_key(|header| {
            let unnamed = |is_wanted: fn(&Column) -> bool| {
                let wanted = columns.wanted.iter().enumerate().filter(|(_, c)| is_wanted(c));
                wanted.filter(|(at, _)| !header.places.contains(&Some(*at))).count()
            };
            let is_nameless = header.places.iter().all(Option::is_none);
            (
                unnamed(|c| c.is_required),
                is_nameless,
                header.titles,
                usize::MAX - header.names.len(),
            )
        });
        best.map(|header| header.checked(columns)).transpose()
    }

    fn checked(self, columns: &Columns) -> Outcome<Self> {
        let count = |at: usize| self.places.iter().filter(|place| **place == Some(at)).count();
        let wanted = || columns.wanted.iter().enumerate();
        if let Some((_, column)) = wanted().find(|(at, _)| count(*at) > 1) {
            let (line, name) = (self.line, &column.name);
            return Err(Failure::usage(format_args!(
                "line {line}: two columns are named `{name}`"
            )));
        }
        let is_lacking = |(at, _): &(usize, &Column)| count(*at) == 0;
        let parameters = || wanted().filter(|(_, column)| column.ty.is_some());
        let mut lacking: Vec<_> =
            wanted().filter(is_lacking).filter(|(_, c)| c.is_required).collect();
        if lacking.is_empty() && parameters().all(|column| is_lacking(&column)) {
            lacking.extend(parameters());
        }
        match listed(lacking.iter().map(|(_, column)| &*column.name)) {
            lacking if lacking.is_empty() => Ok(self),
            lacking => Err(Failure::usage(format_args!(
                "no column is named {lacking}; the header, on line {}, has {}",
                self.line,
                listed(self.names.iter().map(|name| &**name))
            ))),
        }
    }

    /// `None` for the header again, as in files that were joined end to end.
    fn record(&self, line: Line, columns: &Columns) -> Outcome<Option<Record>> {
        let Line { number, cells, quoting } = line;
        let texts: Vec<_> = cells.iter().map(cell_text).collect();
        if texts == self.names && texts.len() > 1 {
            return Ok(None);
        }
        let mut record = columns.blank(format!("line {number}"));
        let (found, named) = (texts.len(), self.names.len());
        // A row need not be padded as far as a header that ends in empty names.
        let least = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        let stray = "a quote mark is not closed, or not doubled inside quotes";
        record.fault = match quoting {
            Quoting::BrokenOverLines => {
                let why = format_args!("line {number}: {stray}, so the rows after it run together");
                return Err(Failure::usage(why));
            }
            Quoting::Broken => Some(stray.into()),
            Quoting::Sound if !(least..=named).contains(&found) => Some(format!(
                "it has {found} cells and the header has {named}; put quote marks around a cell \
                 that holds the delimiter, or choose another with --delimiter"
            )),
            Quoting::Sound => None,
        };
        let has_decimal_commas = self.delimiter == Delimiter::Semicolon;
        for ((place, text), bytes) in self.places.iter().zip(texts).zip(&cells) {
            let Some(at) = place else { continue };
            if str::from_utf8(bytes).is_err() {
                record.fault = Some(format!("{NOT_UTF_8}, which Excel calls \"CSV UTF-8\""));
            }
            record.cells[*at] = Some(Cell::Text { text, has_decimal_commas });
        }
        Ok(Some(record))
    }
}

fn cell_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n").replace('\r', "\n")
}

/// One row that is not empty. It spans several lines if a quoted cell does.
struct Line {
    number: u64,
    cells: ByteRecord,
    quoting: Quoting,
}

enum Quoting {
    Sound,
    Broken,
    BrokenOverLines,
}

/// The CSV reader mends any fault in quoting without a word, and so may swallow rows. This holds
/// what it read against the bytes that it read it from.
struct Lines<R> {
    reader: csv::Reader<Tap<R>>,
    /// The line on which the bytes in the tap begin.
    number: u64,
    last_byte: u8,
    has_failed: bool,
}

/// Keeps what passes through, until it is taken.
struct Tap<R> {
    source: R,
    bytes: VecDeque<u8>,
}

impl<R: Read> Read for Tap<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.len() > MOST_IN_A_ROW {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let length = self.source.read(buffer)?;
        self.bytes.extend(&buffer[..length]);
        Ok(length)
    }
}

impl<R: Read> Lines<R> {
    fn new(source: R, delimiter: Delimiter) -> Self {
        let reader = (ReaderBuilder::new().has_headers(false).flexible(true))
            .delimiter(delimiter as u8)
            .from_reader(Tap { source, bytes: VecDeque::new() });
        Self { reader, number: 1, last_byte: 0, has_failed: false }
    }

    /// Goes past these bytes, in which CR, LF and CRLF each end a line, and gives the line there.
    fn count_lines(&mut self, bytes: &[u8]) -> u64 {
        for &byte in bytes {
            self.number += u64::from(is_break(&byte) && (self.last_byte, byte) != (b'\r', b'\n'));
            self.last_byte = byte;
        }
        self.number
    }

    fn read(&mut self) -> csv::Result<Option<Line>> {
        let mut cells = ByteRecord::new();
        loop {
            let start = self.reader.position().byte();
            if !self.reader.read_byte_record(&mut cells)? {
                return Ok(None);
            }
            let length = (self.reader.position().byte() - start) as usize;
            let bytes: Vec<_> = self.reader.get_mut().bytes.drain(..length).collect();
            let (gap, written) = bytes.split_at(bytes.iter().take_while(|b| is_break(b)).count());
            let number = self.count_lines(gap);
            self.count_lines(written);
            let quoting = match is_written_as(&cells, written) {
                true if cells.iter().all(|cell| cell.trim_ascii().is_empty()) => continue,
                true => Quoting::Sound,
                false if cells.as_slice().trim_ascii_end().iter().any(is_break) => {
                    Quoting::BrokenOverLines
                }
                false => Quoting::Broken,
            };
            return Ok(Some(Line { number, cells, quoting }));
        }
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = Outcome<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let line = self.read().map_err(|error| match error.kind() {
            csv::ErrorKind::Io(why) if why.kind() == io::ErrorKind::FileTooLarge => {
                Failure::usage(row_too_long(self.number) + ", or a quote mark is not closed")
            }
            _ => Failure::new(error),
        });
        self.has_failed = line.is_err();
        line.transpose()
    }
}

fn is_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Whether each cell stands in the bytes either bare, or in quotes with its own quotes doubled.
fn is_written_as(cells: &ByteRecord, written: &[u8]) -> bool {
    let mut written = written.iter();
    cells.iter().all(|cell| {
        let is_sound = if written.as_slice().starts_with(b"\"") {
            let doubled =
                cell.iter().flat_map(|b| std::iter::repeat_n(b, 1 + usize::from(*b == b'"')));
            b"\"".iter().chain(doubled).chain(b"\"").all(|byte| written.next() == Some(byte))
        } else {
            cell.iter().all(|byte| written.next() == Some(byte))
        };
        written.next();
        is_sound
    })
}
