//! Naming the point that a group of passages makes. This is no step of the paper's.

use edda_core::{Pair, Progress, Result, Stance, words};
use edda_llm::{Request, Write};
use itertools::Itertools;

use crate::Prompted;
use crate::prompts::{Step, Variables};

const NAME: &str = r#"root ::= (" " [A-Za-z0-9'%-]+)+ [.,\n] .*"#;
const PASSAGES_SHOWN: usize = 4;
/// A name goes into reports that have no quotes, so it may not repeat this many words of a passage.
const QUOTATION: usize = 5;

impl Prompted<'_> {
    /// A name for each group, whose most typical passages come first.
    pub fn name(&self, target: &str, stance: Stance, groups: &[Vec<&str>], progress: &Progress) -> Result<Vec<String>> {
        let request = |passages: &Vec<&str>| {
            let lines = passages
                .iter()
                .take(PASSAGES_SHOWN)
                .map(|passage| format!("- {}", passage.split_whitespace().join(" ")));
            let question = Variables {
                statement: { lines }.join("\n"),
                stance: Some(stance),
                ..Variables::of(&Pair::new("", target))
            };
            let write =
                Write { grammar: Some(NAME.into()), stop: ".,\n".into(), max_tokens: 14, temperature: 0.0, seed: 0 };
            Ok(Request { write: Some(write), ..self.prompts.request(Step::Name, &[], &question)? })
        };
        let replies = self.replies(&groups.iter().map(request).collect::<Result<Vec<_>>>()?, progress)?;
        Ok(replies
            .iter()
            .zip(groups)
            .map(|(reply, passages)| {
                vet(&reply.text.split(' ').dropping_back(usize::from(reply.cut_short)).join(" "), passages, target)
            })
            .collect())
    }
}

/// A name that quotes someone, or has no word in common with them, gives way to the words that several of the passages share.
fn vet(name: &str, passages: &[&str], target: &str) -> String {
    // One that ran out of room may end in "of the".
    let mut name = name.split_whitespace().collect_vec();
    name.truncate(name.iter().rposition(|word| !words::stems(word).is_empty()).map_or(0, |last| last + 1));
    let name = &name.join(" ");
    let (of_target, of_name) = (words::stems(target), words::stems(name));
    let is_about_them = passages.iter().any(|passage| !words::stems(passage).is_disjoint(&of_name));
    let (said, passages) = (words::split(name), passages.iter().map(|passage| words::split(passage)).collect_vec());
    let quotes = |passage: &Vec<String>| passage.windows(QUOTATION).any(|run| said.windows(QUOTATION).contains(&run));
    if is_about_them && !passages.iter().any(quotes) {
        return name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect();
    }
    let uses = passages
        .iter()
        .flat_map(|passage| passage.iter().unique())
        .filter(|word| word.len() > 3 && *word != "because" && !words::stems(word).is_subset(&of_target));
    let shared = uses
        .counts()
        .into_iter()
        .filter(|(_, count)| *count > 1)
        .k_smallest_by_key(3, |(word, count)| (std::cmp::Reverse(*count), *word));
    let shared = shared.map(|(word, _)| word).join(", ");
    if shared.is_empty() { "An unnamed point".into() } else { format!("About {shared}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_neither_quotes_a_person_nor_echoes_the_prompt() {
        let passages = ["The toll will close my shop on Mill Street.", "No shop can survive the toll."];
        assert_eq!(vet("harm to shops in the", &passages, "toll"), "Harm to shops");
        assert_eq!(vet("It will close my shop on Mill Street", &passages, "toll"), "About shop");
        assert_eq!(vet("Landlords would stop making repairs", &passages, "toll"), "About shop");
    }
}
