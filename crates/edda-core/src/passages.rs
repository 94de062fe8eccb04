//! Cutting a text into passages short enough to quote.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

/// In bytes: about forty words of English.
const LONGEST: usize = 240;
/// A shorter sentence ("Dr.", "No way.") is joined to its neighbour.
const SHORTEST: usize = 20;

/// The byte ranges of a text's sentences, with long ones cut at a clause.
pub fn passages(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (start, sentence) in text.split_sentence_bound_indices() {
        let mut rest = trimmed(text, start..start + sentence.len());
        while !rest.is_empty() {
            let cut = rest.start + first_clauses(&text[rest.clone()]);
            let piece = trimmed(text, rest.start..cut);
            match found.last_mut() {
                Some(last) if last.len().min(piece.len()) < SHORTEST && piece.end - last.start <= LONGEST => {
                    last.end = piece.end;
                }
                _ => found.push(piece),
            }
            rest = trimmed(text, cut..rest.end);
        }
    }
    found
}

/// The length of the longest quotable start of a sentence.
fn first_clauses(sentence: &str) -> usize {
    if sentence.len() <= LONGEST {
        return sentence.len();
    }
    let head = &sentence[..sentence.floor_char_boundary(LONGEST.min(sentence.len() * 2 / 3))];
    let clause = [", ", "; ", ": ", " -"].iter().filter_map(|mark| head.rfind(mark)).max();
    clause.filter(|at| *at > LONGEST / 4).or(head.rfind(' ')).map_or(head.len(), |at| at + 1)
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_start();
    let start = range.end - rest.len();
    start..start + rest.trim_end().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quotes(text: &str) -> Vec<&str> {
        passages(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn sentences_are_passages_and_fragments_join_them() {
        let text = "Dr. Amari wants the road closed.  I think that would ruin the shops. Truly.";
        assert_eq!(quotes(text), ["Dr. Amari wants the road closed.", "I think that would ruin the shops. Truly."]);
    }

    #[test]
    fn passages_are_short_and_lose_nothing() {
        for text in ["the café is noisy, and ".repeat(60), "字".repeat(400), " \n ".into()] {
            let quotes = quotes(&text);
            assert!(quotes.iter().all(|quote| (1..=LONGEST).contains(&quote.len())));
            assert_eq!(quotes.concat().replace(' ', ""), text.replace([' ', '\n'], ""));
        }
    }
}
