//! Rows as JSON Lines: an object a line.

use std::io::{BufRead, Read};
use std::sync::Arc;

use super::columns::{Cell, Columns, Record};
use super::input::{MOST_IN_A_ROW, NOT_UTF_8, Records, Text, row_too_long};
use crate::failure::{Failure, Outcome};
use crate::run::arguments::Object;

pub fn records(mut text: Text, columns: &Arc<Columns>) -> Outcome<(Records, Vec<String>)> {
    let mut number = 0;
    let mut lines =
        std::iter::from_fn(move || next_line(&mut text, &mut number).transpose()).peekable();
    let mut notes = Vec::new();
    if let Some(Ok((_, first))) = lines.peek() {
        if first.trim_ascii() == b"{" || first.trim_ascii().starts_with(b"[") {
            return Err(Failure::usage(
                "it is not JSON Lines, which has one whole object on each line; `jq -c '.[]'` \
                 makes that of an array",
            ));
        }
        let Object(members) = serde_json::from_slice(first).unwrap_or_default();
        notes.extend(columns.note_unused(members.keys().map(|key| &**key)));
    }
    let columns = columns.clone();
    let records = lines.map(move |line| {
        let (number, line) = line?;
        let mut record = columns.blank(format!("line {number}"));
        record.fault = fill(&mut record, &line, &columns).err();
        Ok(record)
    });
    Ok((Box::new(records), notes))
}

/// The next line that is not blank, with its number.
fn next_line(text: &mut Text, number: &mut u64) -> Outcome<Option<(u64, Vec<u8>)>> {
    loop {
        *number += 1;
        let mut line = Vec::new();
        let mut limited = text.by_ref().take(MOST_IN_A_ROW as u64 + 1);
        match limited.read_until(b'\n', &mut line).map_err(Failure::new)? {
            0 => return Ok(None),
            length if length > MOST_IN_A_ROW => return Err(Failure::usage(row_too_long(*number))),
            _ if line.trim_ascii().is_empty() => {}
            _ => return Ok(Some((*number, line))),
        }
    }
}

fn fill(record: &mut Record, line: &[u8], columns: &Columns) -> Result<(), String> {
    // Files that were joined end to end may each have begun with a byte order mark.
    let line = str::from_utf8(line).map_err(|_| NOT_UTF_8)?.trim_start_matches('\u{feff}');
    let Object(members) = serde_json::from_str(line.trim_end())
        .map_err(|why| format!("it is no JSON object: {why}").replace(" line 1 ", " "))?;
    for (name, json) in members {
        let Some(at) = columns.find(&name) else { continue };
        // Past 64 bits a whole number is read as a float, and two ids might become one.
        let is_rounded = json.is_f64() && json.as_f64().is_some_and(|x| x.abs() >= 2_f64.powi(63));
        if is_rounded && columns.wanted[at].ty.is_none() {
            return Err(format!("`{name}` has too many digits to copy; put it in quote marks"));
        }
        if record.cells[at].replace(Cell::Json(json)).is_some() {
            return Err(format!("`{}` is given twice", columns.wanted[at].name));
        }
    }
    Ok(())
}
