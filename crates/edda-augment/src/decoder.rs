//! The decoder: from a rule to targets, and from both to new texts.

use edda_core::passages::passages;
use edda_core::{Pair, Progress, Result, Rule, words};
use edda_llm::{Reply, Request, Write};
use itertools::Itertools;

use crate::Prompted;
use crate::prompts::{Step, Variables};

/// One to three topics of one to four words.
const TOPICS: &str = r#"root ::= topic ("," topic){0,2} ([.\n] .*)?
topic ::= (" " [A-Za-z0-9'-]+){1,4}"#;
/// One paragraph, which the model may not leave empty.
const PARAGRAPH: &str = r#"root ::= [^\n]{12} [^\n]* ("\n" .*)?"#;
pub(crate) const TEMPERATURE: f32 = 0.9;
/// The analyst's texts are shown up to this length, and new ones are written to match.
const STYLE_WORDS: usize = 60;

/// What one new text should say.
pub struct Brief {
    pub rule: Rule,
    pub target: String,
    pub tone: &'static str,
    pub seed: u32,
}

impl Prompted<'_> {
    /// The one to three targets that each statement argues about.
    pub fn targets(&self, statements: &[&str], progress: &Progress) -> Result<Vec<Vec<String>>> {
        let request = |statement: &&str| {
            let question = Variables { statement: words::first(statement, STYLE_WORDS).into(), ..Variables::default() };
            let write =
                Write { grammar: Some(TOPICS.into()), stop: ".\n".into(), max_tokens: 20, temperature: 0.0, seed: 0 };
            Ok(Request { write: Some(write), ..self.prompts.request(Step::Targets, &[], &question)? })
        };
        let replies = self.replies(&statements.iter().map(request).collect::<Result<Vec<_>>>()?, progress)?;
        let topics = |reply: &Reply| {
            let listed = reply.text.split(',').dropping_back(usize::from(reply.cut_short));
            let named = listed
                .map(|topic| topic.trim().trim_start_matches("and "))
                .filter(|topic| !words::stems(topic).is_empty());
            named.unique_by(|topic| topic.to_lowercase()).map(String::from).collect()
        };
        Ok(replies.iter().map(topics).collect())
    }

    /// A text for each brief. `models` are real texts with their rules, shown as earlier answers so
    /// that the new texts take on their style and length.
    pub fn write(&self, briefs: &[Brief], models: &[(Pair, Rule)], progress: &Progress) -> Result<Vec<String>> {
        let models = models.iter().map(|(pair, rule)| Variables {
            answer: whole_sentences(&Variables::of(pair).text).into(),
            ..variables(rule, &pair.target)
        });
        let models = models.collect_vec();
        let longest = models.iter().map(|model| model.answer.len()).max().unwrap_or(200);
        let request = |brief: &Brief| {
            let question = Variables { tone: brief.tone.into(), ..variables(&brief.rule, &brief.target) };
            // A token is about four bytes, so this leaves room for a third more than the longest model.
            let max_tokens = (longest / 3).clamp(40, 100);
            let write = Write {
                grammar: Some(PARAGRAPH.into()),
                stop: "\n".into(),
                max_tokens,
                temperature: TEMPERATURE,
                seed: brief.seed,
            };
            Ok(Request { write: Some(write), ..self.prompts.request(Step::Write, &models, &question)? })
        };
        Ok(self.replies(&briefs.iter().map(request).collect::<Result<Vec<_>>>()?, progress)?.iter().map(tidy).collect())
    }
}

fn variables(rule: &Rule, target: &str) -> Variables {
    let known = Variables::of(&Pair::new("", target));
    Variables { stance: Some(rule.stance), reason: rule.reason.clone(), rule: rule.to_string(), ..known }
}

/// As many of a text's first passages as fit in [`STYLE_WORDS`].
pub(crate) fn whole_sentences(text: &str) -> &str {
    let room = words::first(text, STYLE_WORDS).len();
    &text[..passages(text).iter().map(|passage| passage.end).rfind(|end| *end <= room).unwrap_or(room)]
}

/// Takes off the quotation marks that models like to add, and a last sentence that ran out of room.
pub(crate) fn tidy(reply: &Reply) -> String {
    let text = reply.text.trim();
    let text = text
        .strip_prefix('"')
        .filter(|rest| !rest.trim_end_matches('"').contains('"'))
        .map_or(text, |rest| rest.trim_end_matches('"'));
    let end = text.rfind(['.', '!', '?']).filter(|_| reply.cut_short).map_or(text.len(), |end| end + 1);
    text[..end].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_lose_their_wrapping_and_their_unfinished_end() {
        let tidied = |text: &str, cut_short| tidy(&Reply { text: text.into(), cut_short, ..Reply::default() });
        assert_eq!(tidied(" \"Scrap it! It only hurts the", true), "Scrap it!");
        assert_eq!(tidied("\"Free\" parking is not free", false), "\"Free\" parking is not free");
    }
}
