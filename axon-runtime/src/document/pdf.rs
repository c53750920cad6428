//! The text of a PDF, page by page.

use std::cell::RefCell;
use std::fmt;
use std::panic::catch_unwind;
use std::rc::Rc;

use pdf_extract::{
    ConvertToFmt, Document, MediaBox, OutputDev, OutputError, PlainTextOutput, Transform,
};

type Written = Result<(), OutputError>;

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
    // The library's own page-by-page functions stop silently at a page that they cannot read, or
    // list all the pages again for each.
    let mut pages = Pages {
        done: Vec::new(),
        number: 0,
        text: Page::default(),
        writer: PlainTextOutput::new(Page::default()),
    };
    pdf_extract::output_doc(&document, &mut pages)
        .map_err(|error| damaged(format_args!("page {}: {error}", pages.number)))?;
    if pages.done.is_empty() { Err(damaged("it has no pages")) } else { Ok(pages.done) }
}

/// Gives each page a writer of its own.
struct Pages {
    done: Vec<(u32, String)>,
    number: u32,
    text: Page,
    writer: PlainTextOutput<Page>,
}

impl OutputDev for Pages {
    fn begin_page(
        &mut self,
        number: u32,
        size: &MediaBox,
        art: Option<(f64, f64, f64, f64)>,
    ) -> Written {
        (self.number, self.writer) = (number, PlainTextOutput::new(self.text.clone()));
        self.writer.begin_page(number, size, art)
    }

    fn end_page(&mut self) -> Written {
        self.done.push((self.number, self.text.0.take()));
        Ok(())
    }

    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        spacing: f64,
        size: f64,
        text: &str,
    ) -> Written {
        self.writer.output_character(at, width, spacing, size, text)
    }

    fn begin_word(&mut self) -> Written {
        self.writer.begin_word()
    }

    fn end_word(&mut self) -> Written {
        self.writer.end_word()
    }

    fn end_line(&mut self) -> Written {
        self.writer.end_line()
    }
}

/// The text of the page that is being read.
#[derive(Clone, Default)]
struct Page(Rc<RefCell<String>>);

impl fmt::Write for Page {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.borrow_mut().write_str(text)
    }
}

impl ConvertToFmt for Page {
    type Writer = Self;

    fn convert(self) -> Self {
        self
    }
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
