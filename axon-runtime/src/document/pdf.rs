//! The text of a PDF, page by page.

use std::fmt;
use std::panic::catch_unwind;

use pdf_extract::{Document, PlainTextOutput};

#[derive(Debug)]
pub(super) enum Failure {
    Encrypted,
    Damaged(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encrypted => f.write_str("the PDF is encrypted; save a copy with no password"),
            Self::Damaged(why) => write!(f, "the PDF is damaged or of an unsupported kind: {why}"),
        }
    }
}

fn damaged(why: impl fmt::Display) -> Failure {
    Failure::Damaged(why.to_string())
}

/// The text of all pages, noting where each starts. A scan has none.
pub(super) fn text(bytes: &[u8], starts: &mut Vec<(u32, usize)>) -> Result<String, Failure> {
    // The extractor panics on fonts and operators that it does not expect.
    let pages =
        catch_unwind(|| pages(bytes)).map_err(|_| damaged("its text could not be extracted"))??;
    let mut text = String::new();
    for (number, page) in pages {
        if !text.is_empty() && !page.trim().is_empty() {
            text.push_str("\n\n");
        }
        starts.push((number, text.len()));
        text.push_str(page.trim());
    }
    Ok(text)
}

fn pages(bytes: &[u8]) -> Result<Vec<(u32, String)>, Failure> {
    // Loading decrypts a file whose password is empty.
    let document = Document::load_mem(bytes).map_err(damaged)?;
    if document.is_encrypted() {
        return Err(Failure::Encrypted);
    }
    let numbers = document.get_pages().into_keys();
    if numbers.len() == 0 {
        return Err(damaged("it has no pages"));
    }
    // The library's own page-by-page function stops silently at a page that it cannot read.
    numbers
        .map(|number| {
            let mut text = String::new();
            pdf_extract::output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number)
                .map_err(|error| damaged(format_args!("page {number}: {error}")))?;
            Ok((number, text))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::document::read;
    use crate::quote::Haystack;

    const LEASE: &[u8] = include_bytes!("lease.pdf");

    #[test]
    fn a_quote_from_a_pdf_knows_its_page() {
        let quote =
            Haystack::new(read("lease", LEASE.into()).unwrap()).find("Zoë pays €950").unwrap();
        let (source, start) = quote.origin().unwrap();
        assert_eq!(source.page_at(start), Some(3));
    }

    #[test]
    fn a_damaged_or_encrypted_pdf_is_an_error() {
        let failure = |bytes: &[u8]| read("lease", bytes.into()).unwrap_err().to_string();
        assert!(failure(&LEASE[..LEASE.len() / 2]).contains("damaged"));
        assert!(failure(include_bytes!("locked.pdf")).contains("encrypted"));
    }
}
