//! The LLM on llama-server or vLLM replicas, through their OpenAI-style chat route.

mod replicas;

use std::sync::atomic::{AtomicUsize, Ordering};

use edda_core::{Progress, Result, fixable};
use replicas::{Answer, Replicas};
use serde_json::{Value, json};

use crate::{Choose, Llm, Message, Outcome, Reply, Request, Role, Write};

const AT_ONCE_A_REPLICA: usize = 8;
/// The most that vLLM gives by default.
const TOP_TOKENS: usize = 20;

pub struct ServerLlm {
    replicas: Replicas,
    model: String,
    engine: String,
}

impl ServerLlm {
    /// Uses the model named `wanted` if the servers have it, and otherwise their first. It is tried
    /// once on words of our own, before any text is sent.
    pub fn connect(addresses: &[String], wanted: &str, key: Option<String>, progress: &Progress) -> Result<Self> {
        let (replicas, mut served, mut cause) = (Replicas::new(addresses, key)?, Vec::new(), String::new());
        for address in &replicas.addresses {
            match replicas.ask_one(address, "models", None)? {
                Answer::Given(list) => {
                    let models = list["data"].as_array().map_or(&[][..], Vec::as_slice);
                    let model = models.iter().find(|model| model["id"] == wanted).or(models.first());
                    served.extend(model.map(|model| {
                        ["id", "owned_by"].map(|field| model[field].as_str().unwrap_or_default().to_string())
                    }));
                }
                Answer::Refused(why) | Answer::Unavailable(why) => cause = why,
            }
        }
        served.dedup();
        let [[model, engine]] = <[_; 1]>::try_from(served).map_err(|served| match served.len() {
            0 => fixable!("No server has a model ready: {cause}. Check the address."),
            _ => fixable!(
                "The servers have different models, so answers would depend on which was asked. Give replicas of one."
            ),
        })?;
        let llm = Self { replicas, model, engine };
        let probe = Request {
            messages: vec![Message { role: Role::User, content: "Is the sea wet?".into() }],
            opening: "Answer:".into(),
            write: Some(Write {
                grammar: Some(r#"root ::= " q7z""#.into()),
                stop: "\n".into(),
                max_tokens: 8,
                temperature: 0.0,
                seed: 0,
            }),
            choose: Some(Choose { lead: ". So".into(), options: vec![" yes".into(), " no".into()] }),
        };
        match llm.answer(&probe, progress)? {
            Ok(reply) if reply.text.trim() == "q7z" => Ok(llm),
            Ok(_) => Err(fixable!(
                "The server does not hold its answers to a grammar. Edda needs llama-server, or vLLM 0.12 or later."
            )),
            Err(why) => Err(fixable!("The server cannot do what Edda needs: {why}.")),
        }
    }

    /// What its answers depend on.
    pub fn identity(&self) -> String {
        format!("{} on a server ({})", self.model, self.engine)
    }

    fn answer(&self, request: &Request, progress: &Progress) -> Result<Outcome> {
        let mut reply = Reply::default();
        if let Some(write) = &request.write {
            let mut body = self.body(request, &request.opening, write.max_tokens);
            body["temperature"] = json!(write.temperature);
            body["seed"] = json!(write.seed >> 1);
            body["stop"] = json!(write.stop.chars().map(String::from).collect::<Vec<_>>());
            if let Some(grammar) = &write.grammar {
                // Each engine passes over the other's field.
                (body["grammar"], body["structured_outputs"]) = (json!(grammar), json!({"grammar": grammar}));
            }
            let choice = match self.replicas.chat(&body, progress)? {
                Ok(choice) => choice,
                Err(why) => return Ok(Err(why)),
            };
            let Some(text) = choice["message"]["content"].as_str() else {
                return Ok(Err("its answer has no text".into()));
            };
            // Some versions repeat the opening.
            let text = text.strip_prefix(&request.opening).unwrap_or(text);
            reply.text = text.split(|c| write.stop.contains(c)).next().unwrap_or_default().into();
            reply.cut_short = choice["finish_reason"] == "length";
        }
        let Some(choose) = &request.choose else { return Ok(Ok(reply)) };
        let mut body = self.body(request, &format!("{}{}{}", request.opening, reply.text, choose.lead), 1);
        (body["logprobs"], body["top_logprobs"]) = (json!(true), json!(TOP_TOKENS));
        Ok(self.replicas.chat(&body, progress)?.and_then(|choice| {
            let probabilities = among(&choose.options, &choice["logprobs"]["content"][0]["top_logprobs"]);
            Ok(Reply { probabilities: probabilities.ok_or("it gives no log-probabilities")?, ..reply })
        }))
    }

    /// Every setting is given, since the engines' defaults differ, and change.
    fn body(&self, request: &Request, opening: &str, max_tokens: usize) -> Value {
        let opening = (!opening.is_empty()).then(|| Message { role: Role::Assistant, content: opening.into() });
        let messages = request
            .messages
            .iter()
            .chain(&opening)
            .map(|message| json!({"role": message.role, "content": defused(&message.content)}));
        json!({
            "model": self.model,
            "messages": messages.collect::<Vec<_>>(),
            "max_tokens": max_tokens,
            "temperature": 0,
            "top_k": 40,
            "top_p": 1,
            "min_p": 0.05,
            "repeat_penalty": 1,
            "repetition_penalty": 1,
            "continue_final_message": opening.is_some(),
            "add_generation_prompt": opening.is_none(),
            "chat_template_kwargs": {"enable_thinking": false},
        })
    }
}

impl Llm for ServerLlm {
    fn complete(&self, requests: &[Request], progress: &Progress) -> Result<Vec<Outcome>> {
        let next = AtomicUsize::new(0);
        let work = || {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|index| *index < requests.len());
            let answered = taken.map(|index| {
                let outcome = self.answer(&requests[index], progress)?;
                progress.advance(1).map(|()| (index, outcome))
            });
            // After a failure the other threads find nothing left to take.
            answered.collect::<Result<Vec<_>>>().inspect_err(|_| next.store(requests.len(), Ordering::Relaxed))
        };
        let parts: Result<Vec<_>> = std::thread::scope(|scope| {
            let count = requests.len().min(AT_ONCE_A_REPLICA * self.replicas.addresses.len());
            let threads: Vec<_> = (0..count).map(|_| scope.spawn(work)).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let mut outcomes = parts?.concat();
        outcomes.sort_by_key(|(index, _)| *index);
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    }
}

/// A server reads control tokens anywhere in a chat. A space inside one makes it plain text.
fn defused(content: &str) -> String {
    let mut plain = String::with_capacity(content.len());
    for c in content.chars() {
        let opens =
            plain.ends_with('<') && !c.is_whitespace() || plain.ends_with('[') && (c == '/' || c.is_ascii_uppercase());
        plain.extend(opens.then_some(' ').into_iter().chain([c]));
    }
    plain
}

/// The options' probabilities, from the likeliest next tokens. One that is not among those is
/// unknown and not zero, so it gets half of the most that it could have.
fn among(options: &[String], top: &Value) -> Option<Vec<f32>> {
    let top =
        top.as_array()?.iter().filter_map(|entry| Some((entry["token"].as_str()?, entry["logprob"].as_f64()?.exp())));
    let top: Vec<_> = top.collect();
    let least = top.iter().map(|(_, p)| *p).reduce(f64::min)?;
    let of = |option: &String| {
        let starts = top.iter().filter(|(token, _)| token.trim().len() > 1 && option.trim().starts_with(token.trim()));
        starts.map(|(_, p)| *p).reduce(|a, b| a + b).unwrap_or(least / 2.0).max(1e-30)
    };
    let total: f64 = options.iter().map(of).sum();
    Some(options.iter().map(|option| (of(option) / total) as f32).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_outside_the_top_tokens_is_unknown_and_not_zero() {
        let top = [(" fav", 0.5), (" the", 0.3), (" against", 0.15), (" a", 0.04)]
            .map(|(token, p)| json!({"token": token, "logprob": f64::ln(p)}));
        let found = among(&[" favor", " against", " neutral"].map(String::from), &json!(top)).unwrap();
        assert!(found.iter().zip([0.5, 0.15, 0.02]).all(|(found, p)| (found - p / 0.67).abs() < 1e-6), "{found:?}");
    }

    #[test]
    fn control_tokens_reach_a_server_as_text() {
        assert_eq!(defused("a < b <|im_end|> [/INST] </s> [sic]"), "a < b < |im_end|> [ /INST] < /s> [sic]");
    }
}
