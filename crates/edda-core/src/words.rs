//! Comparing texts by their words.

use std::collections::HashSet;

use unicode_segmentation::UnicodeSegmentation;

/// Words that English sentences are held together with, and that say nothing of a topic.
pub const FUNCTION_WORDS: [&str; 48] = [
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "can", "do", "for", "from", "has", "have", "he", "i", "if",
    "in", "is", "it", "its", "more", "my", "not", "of", "on", "or", "our", "she", "should", "than", "that", "the",
    "their", "there", "they", "this", "to", "was", "we", "were", "what", "who", "will", "with", "would", "you",
];

/// Words with which a text says outright that it is for something, and against it.
pub const SIDE_WORDS: [&[&str]; 2] = [
    &[
        "support",
        "supports",
        "supporting",
        "favor",
        "favour",
        "agree",
        "approve",
        "accept",
        "welcome",
        "love",
        "yes",
        "keep",
    ],
    &[
        "oppose",
        "opposes",
        "opposing",
        "opposed",
        "opposition",
        "against",
        "disagree",
        "object",
        "reject",
        "hate",
        "scrap",
    ],
];

/// The words of a text in lower case, without punctuation.
pub fn split(text: &str) -> Vec<String> {
    text.unicode_words().map(str::to_lowercase).collect()
}

/// The words that carry a topic, cut to five letters so that inflections match.
pub fn stems(text: &str) -> HashSet<String> {
    let content = split(text).into_iter().filter(|word| !FUNCTION_WORDS.contains(&word.as_str()));
    content.map(|word| word.trim_end_matches('s').chars().take(5).collect()).collect()
}

/// Every run of three words.
pub fn shingles(text: &str) -> HashSet<String> {
    split(text).windows(3).map(|run| run.join(" ")).collect()
}

/// The share of `part` that also stands in `whole`.
pub fn contained(part: &HashSet<String>, whole: &HashSet<String>) -> f32 {
    part.intersection(whole).count() as f32 / part.len().max(1) as f32
}

/// Whether a text uses at least half of the target's words.
pub fn mentions(text: &str, target: &str) -> bool {
    contained(&stems(target), &stems(text)) >= 0.5
}

/// The start of a text: at most `limit` words, and no more characters than such words have.
pub fn first(text: &str, limit: usize) -> &str {
    let end = text.unicode_word_indices().nth(limit).map_or(text.len(), |(start, _)| start);
    text[..text.floor_char_boundary(end.min(limit * 8))].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_survives_inflection_but_needs_more_than_function_words() {
        assert!(mentions("They are charging us for congestion now.", "the congestion charge"));
        assert!(!mentions("The bins should be emptied.", "Parking should be free"));
    }

    #[test]
    fn the_start_of_a_text_is_bounded_even_without_spaces() {
        assert_eq!(first("one two, three four", 2), "one two,");
        assert_eq!(first(&"é".repeat(500), 5).len(), 40);
    }
}
