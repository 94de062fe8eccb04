//! Random replacement: emotion words in a reason are swapped for related words of the same polarity.

use std::collections::HashMap;

use edda_core::generated::Swap;
use edda_core::{Result, fixable, words};
use itertools::Itertools;
use rand::prelude::*;
use vader_sentimental::SentimentIntensityAnalyzer;

/// VADER's score below which a word is hardly an emotion word, and how far a swap may move it.
const WEAKEST: f64 = 0.25;
const WIDEST_STEP: f64 = 0.25;

/// For each emotion word, the words that may take its place.
pub struct Lexicon(HashMap<String, Vec<String>>);

impl Lexicon {
    /// WordNet's synonyms, where VADER gives both words much the same sentiment.
    pub fn built_in() -> Self {
        let (vader, synonyms) = (SentimentIntensityAnalyzer::new(), thesaurus::dict());
        let plain = synonyms.keys().filter(|word| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_lowercase()));
        let scored = plain.map(|word| (word, vader.polarity_scores(word).compound));
        let emotions: HashMap<_, _> = scored.filter(|(_, score)| score.abs() >= WEAKEST).collect();
        Self::linking(emotions.iter().map(|(word, score)| {
            let alike = |other: &&String| emotions.get(other).is_some_and(|other| (other - score).abs() <= WIDEST_STEP);
            (word.as_str(), synonyms[*word].iter().filter(alike).map(String::as_str).collect())
        }))
    }

    /// SenticNet as its makers publish it for Python, a concept a line. Some of its links flip
    /// the polarity, and those are left out.
    pub fn from_senticnet(source: &str) -> Result<Self> {
        let entries = source.lines().filter(|line| line.starts_with("senticnet[")).filter_map(|line| {
            let quoted = line.split('\'').skip(1).step_by(2).collect_vec();
            let polarity = *quoted.iter().skip(1).find(|field| ["positive", "negative"].contains(field))?;
            Some((quoted[0], (polarity, quoted.last_chunk::<5>().copied()?)))
        });
        let entries: HashMap<_, _> = entries.collect();
        if entries.is_empty() {
            return Err(fixable!(
                "This file has no SenticNet entries. Give SenticNet's Python file, such as senticnet6.py."
            ));
        }
        Ok(Self::linking(entries.iter().map(|(word, (polarity, related))| {
            let alike =
                |other: &&str| !other.contains('_') && entries.get(other).is_some_and(|(other, _)| other == polarity);
            (*word, related.iter().copied().filter(alike).collect())
        })))
    }

    fn linking<'a>(links: impl Iterator<Item = (&'a str, Vec<&'a str>)>) -> Self {
        let sorted = links.map(|(word, others)| {
            (
                word.to_string(),
                others.into_iter().filter(|other| *other != word).sorted().dedup().map(String::from).collect(),
            )
        });
        Self(sorted.collect())
    }

    /// Swaps each emotion word with probability `chance`, but never a word of the target.
    pub fn replace(&self, reason: &str, target: &str, chance: f64, random: &mut impl Rng) -> (String, Vec<Swap>) {
        let (protected, mut swaps) = (words::split(target), Vec::new());
        let mut pieces = reason.split_inclusive(|c: char| !c.is_alphabetic() && c != '-').map(|piece| {
            let word = piece.trim_end_matches(|c: char| !c.is_alphabetic());
            let others = self.0.get(word).filter(|_| !protected.iter().any(|kept| kept == word));
            match others.and_then(|others| others.choose(random)).filter(|_| random.random_bool(chance)) {
                Some(other) => {
                    swaps.push(Swap { from: word.into(), to: other.clone() });
                    piece.replacen(word, other, 1)
                }
                None => piece.into(),
            }
        });
        (pieces.join(""), swaps)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;

    use super::*;

    #[test]
    fn only_emotion_words_change_and_they_keep_their_polarity() {
        let (lexicon, vader) = (Lexicon::built_in(), SentimentIntensityAnalyzer::new());
        let reason = "the author calls the war terrible, and the plan wonderful";
        for seed in 0..20 {
            let (text, swaps) = lexicon.replace(reason, "the war", 1.0, &mut ChaCha8Rng::seed_from_u64(seed));
            assert_eq!(swaps.iter().map(|swap| swap.from.as_str()).collect_vec(), ["terrible", "wonderful"]);
            assert_eq!(text, format!("the author calls the war {}, and the plan {}", swaps[0].to, swaps[1].to));
            assert!(
                vader.polarity_scores(&swaps[0].to).compound < 0.0
                    && vader.polarity_scores(&swaps[1].to).compound > 0.0
            );
        }
        assert_eq!(lexicon.replace(reason, "", 0.0, &mut ChaCha8Rng::seed_from_u64(0)).0, reason);
    }

    #[test]
    fn senticnet_links_that_flip_the_polarity_are_left_out() {
        let line = |word, polarity| {
            format!("senticnet['{word}'] = ['0', '#joy', '{polarity}', '0.5', 'glad', 'merry', 'sad', 'x', 'y']\n")
        };
        let source = [line("glad", "positive"), line("merry", "positive"), line("sad", "negative")].concat();
        assert_eq!(Lexicon::from_senticnet(&source).unwrap().0["glad"], ["merry"]);
        assert!(Lexicon::from_senticnet("a,b").is_err());
    }
}
