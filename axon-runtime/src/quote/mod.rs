//! Finds a model's quote in its source, forgiving only spacing and quote marks.

mod characters;
mod cut;
mod normal;
mod search;

use std::ops::Range;
use std::sync::OnceLock;

use axon_core::value::Text;

pub(crate) use characters::is_invisible;
use characters::is_quote_mark;
use cut::splits_token;
use normal::Normal;
use search::Corpus;

/// Whether a passage will do, given its source's index and its bytes there.
type Wanted<'a> = &'a dyn Fn(usize, Range<usize>) -> bool;

/// Sources to search for quotes.
#[derive(Debug, Default)]
pub struct Haystack {
    exact: Corpus<Text>,
    /// Built on the first quote that is not there letter for letter.
    normal: OnceLock<Corpus<Normal>>,
}

impl Haystack {
    /// Prepares a source. Nothing is indexed until a quote needs it.
    pub fn new(text: Text) -> Self {
        let mut haystack = Self::default();
        haystack.push(text);
        haystack
    }

    /// Adds a source, to be searched after the others.
    pub fn push(&mut self, text: Text) {
        self.exact.push(text);
        self.normal.take();
    }

    /// The sources.
    pub fn texts(&self) -> &[Text] {
        self.exact.texts()
    }

    /// The first passage that reads as the quote and cuts no word or number in two. One that is
    /// the same letter for letter comes before any other.
    pub fn find(&self, quote: &str) -> Option<Text> {
        self.find_where(quote, &|_, _| true)
    }

    pub(crate) fn find_where(&self, quote: &str, wanted: Wanted<'_>) -> Option<Text> {
        let quote = quote.trim_matches(|c: char| c.is_whitespace() || is_invisible(c));
        if self.texts().is_empty() || !quote.contains(char::is_alphanumeric) {
            return None;
        }
        let unmarked =
            quote.strip_prefix(is_quote_mark).and_then(|q| q.strip_suffix(is_quote_mark));
        let forms = || [quote].into_iter().chain(unmarked.map(str::trim));
        let exact = |form: &str| {
            self.exact
                .first(form, &|text, start| self.whole(text, start..start + form.len(), wanted))
        };
        forms().find_map(exact).or_else(|| forms().find_map(|form| self.loosely(form, wanted)))
    }

    fn loosely(&self, quote: &str, wanted: Wanted<'_>) -> Option<Text> {
        let normal = self.normal.get_or_init(|| {
            let mut normal = Corpus::default();
            self.texts().iter().for_each(|text| normal.push(Normal::new(text.as_str())));
            normal
        });
        let quote = Normal::new(quote);
        normal.first(quote.as_ref(), &|text, start| {
            let found = start..start + quote.as_ref().len();
            let range = normal.texts()[text].source_range(self.texts()[text].as_str(), found)?;
            self.whole(text, range, wanted)
        })
    }

    /// A part of a source, unless it cuts a word or a number.
    fn whole(&self, index: usize, range: Range<usize>, wanted: Wanted<'_>) -> Option<Text> {
        let text = &self.texts()[index];
        let is_clean = |at| !splits_token(&text.as_str()[..at], &text.as_str()[at..]);
        (is_clean(range.start) && is_clean(range.end) && wanted(index, range.clone()))
            .then(|| text.slice(range))?
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use axon_core::value::Source;

    use super::*;

    fn find(source: &str, quote: &str) -> Option<String> {
        Haystack::new(source.into()).find(quote).map(|found| found.as_str().to_owned())
    }

    #[test]
    fn spacing_quote_marks_and_ligatures_are_forgiven() {
        for (passage, quote) in [
            ("the rent\r\n   is due", "the rent is due"),
            ("the “Tenant’s” share", "the \"Tenant's\" share"),
            ("a ﬁnal oﬀer", "a final offer"),
            ("agree\u{ad}\nment", "agreement"),
            ("1\u{a0}200 €", "1 200€"),
            ("due today", "“due today”"),
            ("賃料は毎月", "賃料は 毎月"),
        ] {
            assert_eq!(find(&format!("So: {passage}; end."), quote).as_deref(), Some(passage));
        }
    }

    #[test]
    fn a_changed_or_cut_word_or_number_is_no_quote() {
        for (source, quote) in [
            ("It is unlawful.", "lawful"),
            ("It is non-refundable.", "refundable"),
            ("You can't leave.", "You can"),
            ("Pay $1,200.50 now", "Pay $1,200"),
            ("Pay 11200 now", "1200"),
            ("Pay 1 200 000 now", "200 000"),
            ("A change of -5 points", "5 points"),
            ("A fee of 5% applies", "A fee of 5"),
            ("It is notable.", "not able"),
            ("The rent is due.", "the Rent is due"),
            ("The rent is not due.", "The rent is ... due"),
            ("The rent is due.", "."),
            ("The rent is due.", ""),
        ] {
            assert_eq!(find(source, quote), None, "{quote} in {source}");
        }
    }

    #[test]
    fn a_quote_keeps_the_place_of_its_first_whole_occurrence() {
        let text = Text::from("Él: 150 or 50").placed(Arc::new(Source::named("doc")), 100);
        let found = Haystack::new(text).find("50").unwrap();
        assert_eq!(found.origin().map(|(source, at)| (&*source.name, at)), Some(("doc", 112)));
    }

    #[test]
    fn any_run_of_words_is_found_however_it_is_spaced() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (words, gaps) =
            (["rent", "Zoë", "ﬁve", "(a)", "“b”", "語", "c,"], [" ", "\n", " \t", "\u{a0}"]);
        for _ in 0..1000 {
            let all: Vec<_> = (0..rng.usize(1..12)).map(|_| words[rng.usize(..7)]).collect();
            let source: String = all.iter().flat_map(|word| [word, gaps[rng.usize(..4)]]).collect();
            let quote = all[rng.usize(..all.len())..].join(" ");
            let found = find(&source, &quote).unwrap_or_else(|| panic!("{quote:?} in {source:?}"));
            assert_eq!(found.split_whitespace().collect::<Vec<_>>().join(" "), quote);
        }
    }

    #[test]
    fn a_much_searched_haystack_finds_what_a_fresh_one_does() {
        let mut rng = fastrand::Rng::with_seed(2);
        let pieces =
            ["rent", "due", "é", "ﬁ", "1", "200", ",", "-", " ", " ", "\n", "語", "“", "a"];
        let mut text = |pieces_in_it| -> String {
            (0..pieces_in_it).map(|_| pieces[rng.usize(..pieces.len())]).collect()
        };
        let sources = ["a", "b", "c"]
            .map(|name| Text::from(text(150)).placed(Arc::new(Source::named(name)), 0));
        let fresh = || {
            let mut haystack = Haystack::default();
            sources.iter().for_each(|source| haystack.push(source.clone()));
            haystack
        };
        let place = |found: Text| (found.origin().map(|(of, at)| (of.name.clone(), at)), found);
        let (used, mut found) = (fresh(), 0);
        for _ in 0..6000 {
            let source = sources[rng.usize(..3)].as_str();
            let rest = &source[source.floor_char_boundary(rng.usize(..source.len()))..];
            let quote = rest[..rest.floor_char_boundary(rng.usize(..24))].replace('\n', " ");
            let expected = fresh().find(&quote).map(place);
            found += usize::from(expected.is_some());
            assert_eq!(used.find(&quote).map(place), expected, "{quote:?}");
        }
        assert!((1000..5000).contains(&found), "{found}");
    }
}
