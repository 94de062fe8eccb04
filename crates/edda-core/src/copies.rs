//! Form letters: exact and near copies of longer texts.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use itertools::{EitherOrBoth, Itertools};

use crate::words::{self, SIDE_WORDS};

/// Shorter answers can match by chance.
const FEWEST_WORDS: usize = 15;
/// The share of their three-word runs that two copies have in common.
const ALIKE: f32 = 0.6;
/// A text is filed under this many of its lowest run hashes. Copies almost surely share one.
const KEYS: usize = 8;
/// Bounds the work for a key that many unrelated texts have.
const TEXTS_A_KEY: usize = 24;

const NEGATIONS: [&str; 11] =
    ["not", "no", "never", "cannot", "nor", "neither", "none", "nobody", "nothing", "without", "hardly"];
const NEGATING_PREFIXES: [&str; 7] = ["un", "dis", "non", "in", "im", "ir", "il"];
/// These come and go with a negation: "I agree", "I do not agree", "I won't agree".
const AUXILIARIES: [&str; 16] = [
    "do", "does", "did", "can", "could", "will", "would", "should", "must", "is", "are", "was", "were", "has", "have",
    "longer",
];

/// The first text of each group of copies that has been seen.
#[derive(Default)]
pub struct Copies {
    originals: Vec<Print>,
    filed: HashMap<u32, Vec<u32>>,
}

impl Copies {
    /// The group of a text, which is a new one unless it copies an earlier text. A short text has none.
    pub fn add(&mut self, text: &str) -> Option<u32> {
        let print = Print::of(text)?;
        self.matching(&print).or_else(|| {
            let group = self.originals.len() as u32;
            print.runs.iter().take(KEYS).for_each(|key| self.filed.entry(*key).or_default().push(group));
            self.originals.push(print);
            Some(group)
        })
    }

    pub fn has_copy_of(&self, text: &str) -> bool {
        !self.originals.is_empty() && Print::of(text).is_some_and(|print| self.matching(&print).is_some())
    }

    fn matching(&self, print: &Print) -> Option<u32> {
        let filed = print.runs.iter().take(KEYS).filter_map(|key| self.filed.get(key));
        let candidates = filed.flat_map(|groups| groups.iter().rev().take(TEXTS_A_KEY)).copied().sorted().dedup();
        candidates.into_iter().find(|group| self.originals[*group as usize].is_copy_of(print))
    }
}

/// What is kept of a text: sorted hashes, and no words.
struct Print {
    runs: Vec<u32>,
    /// Neighbouring words, once negations and auxiliaries are taken out.
    couples: Vec<u32>,
    /// Those of them that stand around a negation, or next to one.
    negated: Vec<u32>,
    /// How often it says "support" and the like, and "oppose" and the like.
    sides: [usize; 2],
}

impl Print {
    fn of(text: &str) -> Option<Self> {
        let words = words::split(&text.replace('’', "'"));
        if words.len() < FEWEST_WORDS {
            return None;
        }
        let (mut plain, mut negations) = (Vec::new(), Vec::new());
        for word in words.iter().map(String::as_str).filter(|word| !AUXILIARIES.contains(word)) {
            let stem =
                NEGATING_PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix).filter(|stem| stem.len() > 3));
            let negates = NEGATIONS.contains(&word) || word.ends_with("n't");
            negations.extend((negates || stem.is_some()).then_some(plain.len()));
            plain.extend((!negates).then(|| stem.unwrap_or(word)));
        }
        let around = negations.iter().flat_map(|at| at.saturating_sub(2)..=*at);
        Some(Self {
            runs: hashes(words.windows(3)),
            couples: hashes(plain.windows(2)),
            negated: hashes(around.filter_map(|start| plain.get(start..start + 2))),
            sides: SIDE_WORDS.map(|side| words.iter().filter(|word| side.contains(&word.as_str())).count()),
        })
    }

    fn is_copy_of(&self, other: &Self) -> bool {
        let shared = self.runs.iter().merge_join_by(&other.runs, Ord::cmp).filter(EitherOrBoth::is_both).count();
        let alike = shared as f32 >= ALIKE * (self.runs.len() + other.runs.len() - shared) as f32;
        // A sentence of one's own may add a "support" to a letter that has them, but may not tip it.
        let leanings = [self, other].map(|print| print.sides.map(|count| count > 0));
        let traded = (self.sides[0] > other.sides[0]) == (self.sides[1] < other.sides[1])
            && self.sides[0] != other.sides[0]
            && self.sides[1] != other.sides[1];
        alike && leanings[0] == leanings[1] && !traded && !self.negates(other) && !other.negates(self)
    }

    fn negates(&self, other: &Self) -> bool {
        let has = |hashes: &[u32], hash| hashes.binary_search(hash).is_ok();
        self.negated.iter().any(|couple| has(&other.couples, couple) && !has(&other.negated, couple))
    }
}

fn hashes(items: impl Iterator<Item = impl Hash>) -> Vec<u32> {
    items.map(|item| BuildHasherDefault::<DefaultHasher>::default().hash_one(item) as u32).sorted().dedup().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LETTER: &str = "As a resident of this town I support the plan for the harbour, because it is fair to \
        the fishing crews and will bring visitors back to the shops along the front for many summers to come.";

    fn are_copies(one: &str, other: &str) -> bool {
        let mut copies = Copies::default();
        copies.add(one).is_some_and(|group| copies.add(other) == Some(group))
    }

    #[test]
    fn a_letter_is_grouped_with_its_signed_retyped_and_extended_copies() {
        for copy in [
            LETTER.to_uppercase(),
            format!("Dear council,\n{LETTER}\nYours, a neighbour"),
            LETTER.replace("town", "borough"),
            format!("{LETTER} My own boat has not left its mooring since May."),
        ] {
            assert!(are_copies(LETTER, &copy), "{copy}");
        }
    }

    #[test]
    fn short_answers_and_letters_that_were_turned_around_stay_apart() {
        assert!(!are_copies("Yes, I agree with it.", "Yes, I agree with it."));
        for (from, to) in [
            ("I support", "I do not support"),
            ("I support", "I don’t really support"),
            ("I support", "I strongly oppose"),
            ("is fair", "is unfair"),
            ("will bring", "won't bring"),
            ("will bring", "will never bring"),
        ] {
            let turned = LETTER.replace(from, to);
            assert!(!are_copies(LETTER, &turned) && !are_copies(&turned, LETTER), "{to}");
        }
    }
}
