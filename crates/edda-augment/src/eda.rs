//! EDA (Wei and Zou, 2019), the word-level baseline: a copy of a text with a tenth of its words disturbed.

use std::collections::HashMap;
use std::sync::LazyLock;

use edda_core::words::FUNCTION_WORDS;
use itertools::Itertools;
use rand::prelude::*;

static SYNONYMS: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(thesaurus::dict);

/// Does one of four things: replaces words with synonyms, inserts synonyms, swaps words, or deletes them.
pub fn disturb(text: &str, random: &mut impl Rng) -> String {
    let mut words = text.split_whitespace().collect_vec();
    let operation = random.random_range(0..4);
    for _ in 0..words.len().div_ceil(10) {
        let [here, there] = [(); 2].map(|()| random.random_range(0..words.len()));
        let choices =
            words.iter().enumerate().filter_map(|(at, word)| Some((at, synonym(word, random)?))).collect_vec();
        match (operation, choices.choose(random)) {
            (0, Some((at, other))) => words[*at] = other,
            (1, Some((_, other))) => words.insert(here, other),
            (3, _) if words.len() > 1 => drop(words.remove(here)),
            _ => words.swap(here, there),
        }
    }
    words.join(" ")
}

fn synonym(word: &str, random: &mut impl Rng) -> Option<&'static str> {
    let word = Some(word.to_lowercase()).filter(|word| !FUNCTION_WORDS.contains(&word.as_str()))?;
    let others = SYNONYMS.get(&word)?.iter().filter(|other| **other != word).sorted().collect_vec();
    others.choose(random).map(|other| other.as_str())
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;

    use super::*;

    #[test]
    fn copies_differ_in_each_of_the_four_ways_and_keep_most_words() {
        let (text, mut random) = ("the new road will ruin our quiet little town", ChaCha8Rng::seed_from_u64(0));
        let shape = |copy: String| {
            let kept = text.split(' ').filter(|word| copy.split(' ').contains(word)).count();
            (kept, copy.split(' ').count().cmp(&9) as i8)
        };
        let shapes = (0..100).map(|_| shape(disturb(text, &mut random))).collect_vec();
        assert!([(8, 0), (9, 1), (9, 0), (8, -1)].iter().all(|wanted| shapes.contains(wanted)));
        assert!(shapes.iter().all(|(kept, _)| *kept >= 8) && disturb("", &mut random).is_empty());
    }
}
