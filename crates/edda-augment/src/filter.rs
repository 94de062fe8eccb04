//! The filter: no generated text is trusted until it has passed here.

use std::collections::HashSet;

use edda_core::generated::Dropped;
use edda_core::{Rule, words};

const FEWEST_WORDS: usize = 4;
/// A text is a near-copy when this share of its three-word runs comes from one other text.
const COPIED: f32 = 0.6;

const REFUSALS: [&str; 8] = [
    "as an ai",
    "language model",
    "i cannot write",
    "i can't write",
    "i can't help with",
    "i can't assist",
    "i cannot fulfill",
    "i'm sorry but i can",
];
/// Words in which a model talks about the text that it was asked for, and does not write it.
const ECHOES: [&str; 9] = [
    "the author",
    "attitude is",
    "write a",
    "post that supports",
    "post that opposes",
    "takes no side",
    "this post",
    "here's a post",
    "here is a tweet",
];

/// Remembers the texts that a new one must not copy.
#[derive(Default)]
pub struct Filter {
    seen: Vec<HashSet<String>>,
}

impl Filter {
    pub fn remember(&mut self, text: &str) {
        self.seen.push(words::shingles(text));
    }

    /// Why `text`, written for `rule`, should be dropped. One that passes is remembered.
    pub fn check(&mut self, text: &str, rule: &Rule) -> Option<Dropped> {
        let (words, shingles) = (words::split(&text.replace('’', "'")), words::shingles(text));
        let spaced = format!(" {} ", words.join(" "));
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")));
        if words.len() < FEWEST_WORDS {
            Some(Dropped::TooShort)
        } else if says(&REFUSALS) {
            Some(Dropped::Refusal)
        } else if says(&ECHOES) || words::contained(&shingles, &words::shingles(&rule.reason)) > 0.9 {
            Some(Dropped::Echo)
        } else if self.seen.iter().any(|other| words::contained(&shingles, other) >= COPIED) {
            Some(Dropped::NearCopy)
        } else {
            self.seen.push(shingles);
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use edda_core::Stance;

    use super::*;

    #[test]
    fn each_kind_of_bad_text_is_dropped_for_its_own_reason() {
        let (mut filter, rule) = (
            Filter::default(),
            Rule { reason: "the author says it hurts small shops".into(), stance: Stance::Against },
        );
        filter.remember("This charge will close half the shops on my street.");
        for (text, expected) in [
            ("Scrap it.", Some(Dropped::TooShort)),
            ("I’m sorry, but I can’t help with that.", Some(Dropped::Refusal)),
            ("The author thinks that shops will suffer.", Some(Dropped::Echo)),
            ("It hurts small shops.", Some(Dropped::Echo)),
            ("This charge will close half the shops on our road.", Some(Dropped::NearCopy)),
            ("I can't afford to drive to my own bakery now.", None),
            ("I can't afford to drive to my own bakery now!", Some(Dropped::NearCopy)),
        ] {
            assert_eq!(filter.check(text, &rule), expected, "{text}");
        }
    }
}
