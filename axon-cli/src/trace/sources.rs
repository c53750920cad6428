//! The long texts of a trace on its page, each once, with the quotes from them marked.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use axon_core::value::Citation;
use axon_runtime::trace::{Event, SharedText, TracedPart};
use maud::{Markup, html};

use super::story::Story;
use crate::terminal::count;

/// A text of up to this many bytes is repeated in each prompt that has it.
const REPEATED_UP_TO: usize = 1500;
/// The bytes shown on either side of a quote, where a long stretch is folded away.
const CONTEXT: usize = 1200;

pub struct Sources<'a> {
    texts: &'a [SharedText],
    /// The quoted bytes of each text, in order.
    quoted: Vec<Vec<Range<usize>>>,
    /// The text that holds each quote.
    holders: HashMap<QuoteKey<'a>, usize>,
    /// The texts that prompts link to.
    linked: HashSet<usize>,
}

type QuoteKey<'a> = (&'a str, usize, &'a str);

fn key(citation: &Citation) -> QuoteKey<'_> {
    (&citation.source, citation.range.start, &citation.quote)
}

/// The bytes of a text that are this quote, if it is there.
fn bytes_of(citation: &Citation, text: &SharedText) -> Option<Range<usize>> {
    let start = citation.range.start.checked_sub(text.start)?;
    let found = text.text.get(start..)?.starts_with(&citation.quote);
    found.then(|| start..start + citation.quote.len())
}

/// The texts of one source. There may be thousands, such as the results of a tool in a loop.
#[derive(Default)]
struct Namesakes {
    texts: Vec<usize>,
    last_found: usize,
}

impl Namesakes {
    /// Texts and quotes come in much the same order, so the search spreads out from the last find.
    fn find(&mut self, citation: &Citation, all: &[SharedText]) -> Option<(usize, Range<usize>)> {
        let around = |step| [self.last_found + step, self.last_found.wrapping_sub(step + 1)];
        let (place, bytes) = (0..self.texts.len())
            .flat_map(around)
            .find_map(|place| Some((place, bytes_of(citation, &all[*self.texts.get(place)?])?)))?;
        self.last_found = place;
        Some((self.texts[place], bytes))
    }
}

impl<'a> Sources<'a> {
    pub fn of(story: &Story<'a>) -> Self {
        let texts = &story.trace.texts[..];
        let mut by_name: HashMap<&str, Namesakes> = HashMap::new();
        for (index, text) in texts.iter().enumerate() {
            text.source.iter().for_each(|name| by_name.entry(name).or_default().texts.push(index));
        }
        let mut quoted = vec![Vec::new(); texts.len()];
        let mut holders = HashMap::new();
        for citation in story.steps.iter().flat_map(|step| step.citations()) {
            let named = by_name.get_mut(&*citation.source);
            if let Some((at, bytes)) = named.and_then(|named| named.find(citation, texts)) {
                holders.insert(key(citation), at);
                quoted[at].push(bytes);
            }
        }
        quoted.iter_mut().for_each(|ranges| ranges.sort_by_key(|range| range.start));
        let messages = story.trace.events.iter().flat_map(|row| match &row.event {
            Event::ModelCall { messages, .. } => &messages[..],
            _ => &[],
        });
        let shared = messages.flat_map(|message| &message.parts).filter_map(|part| match part {
            TracedPart::Shared(at) if texts.get(*at)?.text.len() > REPEATED_UP_TO => Some(*at),
            _ => None,
        });
        Self { texts, quoted, holders, linked: shared.collect() }
    }

    /// The address on the page of a quote in its source.
    pub fn link(&self, citation: &Citation) -> Option<String> {
        let at = *self.holders.get(&key(citation))?;
        Some(format!("#quote-{at}-{}", citation.range.start - self.texts[at].start))
    }

    /// A part of a prompt: its text or, for a long one, a link to that.
    pub fn part(&self, part: &TracedPart) -> Markup {
        match part {
            TracedPart::Text(text) => html! { (text) },
            TracedPart::Shared(at) if self.linked.contains(at) => html! {
                a.chip href={ "#text-" (at) } { (self.name(*at)) " · " (self.size(*at)) }
            },
            TracedPart::Shared(at) => html! { (self.texts.get(*at).map_or("", |text| &text.text)) },
        }
    }

    fn name(&self, at: usize) -> String {
        match &self.texts[at] {
            SharedText { source: Some(name), start: 0, .. } => name.clone(),
            SharedText { source: Some(name), start, .. } => format!("{name}, from byte {start}"),
            SharedText { source: None, .. } => format!("text {at}"),
        }
    }

    fn size(&self, at: usize) -> String {
        count(self.texts[at].text.len(), "byte")
    }

    /// Every source, and every text that a prompt links to; those with quotes first, and open.
    pub fn render(&self) -> Markup {
        let is_shown = |at: &usize| self.texts[*at].source.is_some() || self.linked.contains(at);
        let mut shown: Vec<_> = (0..self.texts.len()).filter(is_shown).collect();
        shown.sort_by_key(|&at| self.quoted[at].is_empty());
        html! {
            @for &at in &shown {
                details.card open[!self.quoted[at].is_empty() || shown.len() == 1] {
                    summary { b { (self.name(at)) } span.dim { (self.size(at)) } }
                    div.text id={ "text-" (at) } { (self.marked(at)) }
                }
            }
            @if shown.is_empty() { p.dim { "The run was given no text." } }
        }
    }

    /// A text with its quotes marked. Quotes that overlap share a mark.
    fn marked(&self, at: usize) -> Markup {
        let text = &*self.texts[at].text;
        let mut marks: Vec<(Range<usize>, Vec<usize>)> = Vec::new();
        for quote in &self.quoted[at] {
            match marks.last_mut() {
                Some((mark, starts)) if quote.start < mark.end => {
                    mark.end = mark.end.max(quote.end);
                    starts.extend((starts.last() != Some(&quote.start)).then_some(quote.start));
                }
                _ => marks.push((quote.clone(), vec![quote.start])),
            }
        }
        let end_before = |index: usize| index.checked_sub(1).map_or(0, |last| marks[last].0.end);
        html! {
            @for (index, (mark, starts)) in marks.iter().enumerate() {
                (folded(&text[end_before(index)..mark.start]))
                mark {
                    @for start in starts { span id={ "quote-" (at) "-" (start) } {} }
                    (text[mark.clone()])
                }
            }
            (folded(&text[end_before(marks.len())..]))
        }
    }
}

/// Text whose middle, if it is long, is folded away, so that a browser need not lay it out.
fn folded(text: &str) -> Markup {
    if text.len() <= 4 * CONTEXT {
        return html! { (text) };
    }
    let from = text.floor_char_boundary(CONTEXT);
    let to = text.floor_char_boundary(text.len() - CONTEXT);
    html! {
        (text[..from])
        details.fold { summary { (count(to - from, "more byte")) } (text[from..to]) }
        (text[to..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_found_on_either_side_of_the_last() {
        let text = |n| SharedText { source: None, start: 0, text: format!("{n} is here") };
        let all: Vec<_> = (0..5).map(text).collect();
        let mut named = Namesakes { texts: (0..5).collect(), last_found: 0 };
        for n in [4, 0, 2, 2, 1, 3, 7] {
            let citation = Citation {
                quote: format!("{n} is"),
                source: String::new(),
                range: 0..4,
                page: None,
            };
            assert_eq!(named.find(&citation, &all), (n < 5).then_some((n, 0..4)));
        }
    }
}
