//! Texts that no model should be asked about, because any answer would be made up.

use whatlang::{Lang, Script};

use crate::words::{self, FUNCTION_WORDS};

const PLACEHOLDERS: [&str; 9] =
    ["n a", "na", "nan", "null", "nil", "not applicable", "no comment", "no comments", "no answer"];
const REMOVED: [&str; 3] = ["[deleted]", "[removed]", "[redacted]"];
/// A text made of these words alone, one of them a form of "attach" or "enclose", only points elsewhere.
const POINTER_WORDS: [&str; 19] = [
    "please",
    "see",
    "find",
    "refer",
    "to",
    "the",
    "my",
    "our",
    "file",
    "files",
    "s",
    "letter",
    "document",
    "documents",
    "comment",
    "comments",
    "pdf",
    "is",
    "are",
];
/// Function words that are not also common in another European language.
const ONLY_ENGLISH: [&str; 16] = [
    "the", "and", "that", "this", "with", "you", "not", "should", "would", "they", "their", "from", "what", "it",
    "our", "who",
];

/// Why a text gets no stance, if it should get none.
pub fn objection(text: &str) -> Option<String> {
    let words = words::split(words::first(text, 300));
    let phrase = words.join(" ");
    // An emoji has no words, and can still take a side.
    if text.chars().all(|c| c.is_whitespace() || c.is_ascii_punctuation() || "–—…\u{200b}".contains(c)) {
        Some("The text is empty.".into())
    } else if PLACEHOLDERS.contains(&phrase.as_str()) || REMOVED.contains(&text.trim().to_lowercase().as_str()) {
        Some("The text is only a placeholder.".into())
    } else if is_pointer(&words) {
        Some("The text only points to an attachment.".into())
    } else {
        let language = foreign_language(&words, &phrase)?;
        Some(format!("The text seems to be in {}, and the model reads only English.", language.eng_name()))
    }
}

fn is_pointer(words: &[String]) -> bool {
    let attaches = |word: &String| word.starts_with("attach") || word.starts_with("enclos");
    words.iter().any(attaches) && words.iter().all(|word| attaches(word) || POINTER_WORDS.contains(&word.as_str()))
}

/// The language of a text that is clearly not English. Short, slangy English often looks foreign
/// to a letter-trigram detector, so its verdict counts only when English's own words are missing too.
fn foreign_language(words: &[String], phrase: &str) -> Option<Lang> {
    let share = |list: &[&str]| {
        words.iter().filter(|word| list.contains(&word.as_str())).count() as f32 / words.len().max(1) as f32
    };
    if share(&ONLY_ENGLISH) > 0.04 {
        return None;
    }
    let found = whatlang::detect(phrase)?;
    let clear = match found.script() {
        Script::Latin => found.is_reliable() && words.len() >= 6 && share(&FUNCTION_WORDS) < 0.2,
        _ => phrase.chars().filter(|c| c.is_alphabetic()).count() >= 2,
    };
    (clear && found.lang() != Lang::Eng).then_some(found.lang())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_with_nothing_to_judge_say_why() {
        for (text, why) in [
            (" - ", "empty"),
            ("N/A", "placeholder"),
            ("[deleted]", "placeholder"),
            ("See attached file(s)", "attachment"),
            ("Die neue Gebühr ist eine Zumutung für alle, die auf das Auto angewiesen sind.", "German"),
            ("この料金には反対です。", "Japanese"),
        ] {
            assert!(objection(text).is_some_and(|note| note.contains(why)), "{text}");
        }
    }

    #[test]
    fn short_and_slangy_english_is_judged() {
        for text in ["No", "👍", "lol nope #neverever", "See attached: I oppose it.", "Déjà vu, another café tax"]
        {
            assert_eq!(objection(text), None, "{text}");
        }
    }
}
