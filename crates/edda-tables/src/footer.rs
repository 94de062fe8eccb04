//! The words that an export repeats under most texts, and that are no part of any of them.

use edda_core::words::{self, SIDE_WORDS};
use itertools::Itertools;

use crate::names;

const FEWEST_TEXTS: usize = 3;
const LONGEST: usize = 2000;
/// What machines put under a text says where it came from.
const BOILERPLATE: [&str; 22] = [
    "sent",
    "submitted",
    "posted",
    "generated",
    "exported",
    "received",
    "collected",
    "via",
    "powered",
    "portal",
    "unsubscribe",
    "confidential",
    "disclaimer",
    "copyright",
    "privacy",
    "email",
    "http",
    "https",
    "www",
    "automatically",
    "moderated",
    "published",
];
/// What a campaign puts under its letters speaks for the sender, and is judged with the rest.
const CAMPAIGNING: [&str; 14] =
    ["i", "we", "urge", "must", "should", "stop", "save", "ban", "vote", "no", "not", "now", "please", "demand"];

/// The footer of these texts, or nothing.
pub fn find<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let texts = texts.map(str::trim).unique().collect_vec();
    let counts = texts.iter().flat_map(|text| endings(text)).counts();
    let common = counts.into_iter().filter(|(_, count)| *count >= FEWEST_TEXTS && 2 * count > texts.len());
    let footers = common.filter(|((ending, set_apart), _)| is_footer(ending, *set_apart));
    footers.map(|((ending, _), _)| ending).max_by_key(|ending| (ending.len(), *ending)).unwrap_or_default().into()
}

pub fn strip<'a>(text: &'a str, footer: &str) -> &'a str {
    text.trim_end().strip_suffix(footer).filter(|_| !footer.is_empty()).map_or(text, str::trim_end)
}

/// Each ending that begins a line, a sentence or with a mark, and whether more than a space sets it apart.
fn endings(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let from = text.ceil_char_boundary(text.len().saturating_sub(LONGEST));
    text[from..].rmatch_indices(char::is_whitespace).filter_map(move |(at, space)| {
        let (before, ending) = text.split_at(from + at + space.len());
        let set_apart = before[before.trim_end().len()..].contains(['\n', '\r'])
            || ending.starts_with(['#', '[', '-', '—', '_', '|', '*', '©']);
        let begins = set_apart || before.trim_end().ends_with(['.', '!', '?']);
        (begins && !ending.starts_with(char::is_whitespace)).then_some((ending, set_apart))
    })
}

fn is_footer(ending: &str, set_apart: bool) -> bool {
    // A hashtag is split into its words.
    let words = |text: &str| words::split(&names::plain(&format!("{text} ")));
    let has = |text: &str, list: &[&str]| words(text).iter().any(|word| list.contains(&word.as_str()));
    let has_no_view = |text: &str| [&CAMPAIGNING[..], SIDE_WORDS[0], SIDE_WORDS[1]].iter().all(|list| !has(text, list));
    let opening = ending.split_inclusive(['.', '!', '?', '\n']).find(|part| part.contains(char::is_alphabetic));
    opening.is_some_and(|opening| has(opening, &BOILERPLATE) && !has(opening, &["i", "we"]))
        || set_apart && has_no_view(ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn footer(ending: &str) -> String {
        let texts = ["Too loud.", "A fine idea!", "When does it open?", "My dog likes it."]
            .map(|text| format!("{text}{ending}"));
        find(texts.iter().map(String::as_str).chain(["One without it."]))
    }

    #[test]
    fn what_a_machine_added_is_a_footer_and_what_a_campaign_wrote_is_not() {
        for ending in
            [" #Wave2", "\n--\nTown Hall, Market Square", " Sent through the town's portal. Please do not reply."]
        {
            assert_eq!(footer(ending), ending.trim());
        }
        for ending in ["", " The kiosk is wonderful.", "\nI oppose the kiosk.", " #StopTheKiosk", "\nScrap the kiosk."]
        {
            assert_eq!(footer(ending), "", "{ending}");
        }
        assert_eq!(footer(" The kiosk is wonderful.\nSent from a phone"), "Sent from a phone");
        assert_eq!(strip("Too loud.\nSent from a phone\n", "Sent from a phone"), "Too loud.");
    }
}
