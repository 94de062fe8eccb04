//! The encoder: from a text and a target to `If (reason) then (attitude is X)`.

use edda_core::{Blind, Pair, Progress, Result, Rule, Stance, fixable, seed_from, words};
use edda_llm::{Reply, Request, Write};

use crate::prompts::{Step, Variables};
use crate::{Prompted, vote};

/// A reason is one clause on one line, without brackets, and the model may not stop before it has one.
const REASON: &str = r#"root ::= [^()\n]{20} [^()\n]* ")" .*"#;
const REASON_TOKENS: usize = 40;
/// An explanation takes the likeliest words. Rules that seed the decoder should vary.
const VARIED: f32 = 0.7;

impl Prompted<'_> {
    /// Guided rules, each written for a known stance. With a `seed` their wording varies.
    pub fn encode_guided(&self, rows: &[(Pair, Stance)], seed: Option<u32>, progress: &Progress) -> Result<Vec<Rule>> {
        let requests = rows.iter().enumerate().map(|(index, (pair, stance))| {
            // With no text to read, the reason has to be invented.
            let step = if pair.text.is_empty() { Step::Invent } else { Step::EncodeGuided };
            let question = Variables { stance: Some(*stance), ..Variables::of(pair) };
            self.reason_request(step, &question, seed.map(|seed| seed_from(seed, &index.to_string()) as u32))
        });
        let replies = self.reasons(&requests.collect::<Result<Vec<_>>>()?, progress)?;
        Ok(replies.into_iter().zip(rows).map(|((reason, _), (_, stance))| Rule { reason, stance: *stance }).collect())
    }

    /// Blind rules, in which the LLM also chooses the stance, corrected for its `bias`.
    pub fn encode_blind(&self, pairs: &[Pair], bias: vote::Bias, progress: &Progress) -> Result<Vec<Blind>> {
        let replies = self.reasons(&self.blind_requests(pairs)?, progress)?;
        Ok(replies
            .into_iter()
            .map(|(reason, reply)| Blind(Rule { reason, stance: bias.remove(&reply).stance() }))
            .collect())
    }

    pub(crate) fn blind_requests(&self, pairs: &[Pair]) -> Result<Vec<Request>> {
        let request = |pair| {
            let request = self.reason_request(Step::EncodeBlind, &Variables::of(pair), None)?;
            Ok(Request { choose: Some(vote::among_stances(Rule::HINGE)), ..request })
        };
        pairs.iter().map(request).collect()
    }

    fn reason_request(&self, step: Step, question: &Variables, seed: Option<u32>) -> Result<Request> {
        let write = Write {
            grammar: Some(REASON.into()),
            stop: ")".into(),
            max_tokens: REASON_TOKENS,
            temperature: seed.map_or(0.0, |_| VARIED),
            seed: seed.unwrap_or(0),
        };
        Ok(Request { write: Some(write), ..self.prompts.request(step, &[], question)? })
    }

    fn reasons(&self, requests: &[Request], progress: &Progress) -> Result<Vec<(String, Reply)>> {
        let replies = self.replies(requests, progress)?;
        Ok(requests.iter().zip(replies).map(|(request, reply)| (reason(&request.opening, &reply), reply)).collect())
    }

    /// Texts are cut to fit, so a request that is still refused means that the prompt does not suit the model.
    pub(crate) fn replies(&self, requests: &[Request], progress: &Progress) -> Result<Vec<Reply>> {
        let refused =
            |cause| fixable!("The LLM cannot take a prompt: {cause}. Shorten the prompt, or choose another LLM.");
        self.llm.complete(requests, progress)?.into_iter().map(|outcome| outcome.map_err(refused)).collect()
    }
}

/// The whole reason: the words of the opening that belong to it, then the model's. One that ran
/// out of room ends at its last whole clause.
fn reason(opening: &str, reply: &Reply) -> String {
    let whole = format!("{}{}", opening.rsplit_once('(').map_or("", |(_, start)| start), reply.text);
    let clause = [". ", ", ", " and ", " but ", " because "].iter().filter_map(|mark| whole.rfind(mark)).max();
    let end = clause.filter(|end| reply.cut_short && words::split(&whole[..*end]).len() >= 6).unwrap_or(whole.len());
    whole[..end].trim().trim_end_matches(['.', ',', ';']).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_that_ran_out_of_room_ends_at_a_clause() {
        let reply = |cut_short| Reply {
            text: " fears for the small shops, which have alr".into(),
            cut_short,
            ..Reply::default()
        };
        assert_eq!(reason("If (the author", &reply(true)), "the author fears for the small shops");
        assert_eq!(reason("[RULE: If (", &reply(false)), "fears for the small shops, which have alr");
    }
}
