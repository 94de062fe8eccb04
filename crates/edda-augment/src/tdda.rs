//! TDDA, the paper's baseline: the LLM writes more texts like seven that it is shown, with no rule.

use edda_core::generated::Generated;
use edda_core::{Pair, Progress, Result, Rule, fingerprint, seed_from, words};
use edda_llm::{Reply, Request, Write};
use itertools::{Itertools, izip};

use crate::decoder::{TEMPERATURE, tidy, whole_sentences};
use crate::prompts::{Step, Variables};
use crate::{Augmenter, Seed};

const EXAMPLES: usize = 7;
/// This many examples are replaced, after this many requests.
const TURNOVER: usize = 3;
const TEXTS_A_REQUEST: usize = 5;
const LIST: &str = r#"root ::= line "2." line "3." line "4." line "5." line
line ::= " " [^\n]{12} [^\n]* "\n""#;

impl Augmenter<'_> {
    /// About `count` rows, each with a target and as yet no stance of its own.
    pub(crate) fn imitate(&self, earlier: usize, count: usize, progress: &Progress) -> Result<Vec<Generated>> {
        let (aim, seed) = (&self.settings.aim, self.settings.seed);
        let pool = self.seeds.iter().unique_by(|source| &source.pair.text);
        let pool = pool.sorted_by_cached_key(|source| seed_from(seed, &source.pair.text)).collect_vec();
        let turns = (earlier.div_ceil(TEXTS_A_REQUEST)..).take(if pool.is_empty() {
            0
        } else {
            count.div_ceil(TEXTS_A_REQUEST)
        });
        let turns = turns.map(|turn| (turn, examples(&pool, turn), aim.get(turn % aim.len().max(1)))).collect_vec();
        let requests = turns
            .iter()
            .map(|(turn, shown, target)| self.request(shown, *target, seed_from(seed, &turn.to_string()) as u32));
        let replies = self.writer.replies(&requests.collect::<Result<Vec<_>>>()?, progress)?;

        let drafts = izip!(&turns, &replies).flat_map(|((_, shown, target), reply)| {
            items(reply).into_iter().map(move |text| Generated {
                source_row: shown[0].row,
                source: shown[0].pair.clone(),
                styled_on: shown[1..].iter().map(|other| fingerprint([&other.pair.text])).collect(),
                rule: Rule { reason: String::new(), stance: shown[0].stance },
                swaps: Vec::new(),
                pair: Pair::new(text, target.unwrap_or(&shown[0].pair.target)),
                votes: Vec::new(),
                stance: shown[0].stance,
                dropped: None,
            })
        });
        let mut drafts = drafts.collect_vec();
        if aim.is_empty() {
            let named =
                self.writer.targets(&drafts.iter().map(|draft| draft.pair.text.as_str()).collect_vec(), progress)?;
            for (Generated { pair, .. }, named) in izip!(&mut drafts, named) {
                if let Some(target) = named.into_iter().find_or_first(|target| words::mentions(&pair.text, target)) {
                    pair.target = target;
                }
            }
        }
        Ok(drafts)
    }

    fn request(&self, shown: &[&Seed], target: Option<&String>, seed: u32) -> Result<Request> {
        let lines = shown
            .iter()
            .map(|source| format!("- {}", whole_sentences(&Variables::of(&source.pair).text)))
            .collect_vec();
        let longest = lines.iter().map(String::len).max().unwrap_or(0);
        let question =
            Variables { text: lines.join("\n"), ..Variables::of(&Pair::new("", target.map_or("", String::as_str))) };
        let max_tokens = TEXTS_A_REQUEST * (longest / 4).clamp(30, 70);
        let write =
            Write { grammar: Some(LIST.into()), stop: String::new(), max_tokens, temperature: TEMPERATURE, seed };
        Ok(Request { write: Some(write), ..self.writer.prompts.request(Step::Imitate, &[], &question)? })
    }
}

/// A window onto the pool, which moves on at every third turn.
fn examples<T: Copy>(pool: &[T], turn: usize) -> Vec<T> {
    (0..EXAMPLES.min(pool.len())).map(|at| pool[(turn / TURNOVER * TURNOVER + at) % pool.len()]).collect()
}

/// The texts of a numbered list whose first number was given.
fn items(reply: &Reply) -> Vec<String> {
    let lines = reply.text.split_inclusive('\n').zip(1..).map(|(line, number)| {
        let text = line.strip_prefix(&format!("{number}.")).unwrap_or(line).into();
        tidy(&Reply { text, cut_short: reply.cut_short && !line.ends_with('\n'), ..Reply::default() })
    });
    lines.take(TEXTS_A_REQUEST).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_of_seven_examples_change_at_every_third_turn() {
        let pool = (0..12).collect_vec();
        assert_eq!([2, 3].map(|turn| examples(&pool, turn)), [[0, 1, 2, 3, 4, 5, 6], [3, 4, 5, 6, 7, 8, 9]]);
        assert_eq!(examples(&pool[..2], 3), [1, 0]);
    }

    #[test]
    fn a_list_is_read_without_its_numbers_and_its_unfinished_end() {
        let reply =
            Reply { text: " Keep it. All\n2. \"Scrap it.\"\n3. No. It is".into(), cut_short: true, ..Reply::default() };
        assert_eq!(items(&reply), ["Keep it. All", "Scrap it.", "No."]);
    }
}
