//! Sending one request to whichever of several like servers will take it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use edda_core::{OrFixable, Progress, Result, fixable};
use reqwest::Url;
use reqwest::blocking::Client;
use serde_json::Value;

/// Each replica is tried this many times for a request, with longer pauses between the rounds.
const ROUNDS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Replicas {
    client: Client,
    pub addresses: Vec<String>,
    key: Option<String>,
    turn: AtomicUsize,
}

pub enum Answer {
    Given(Value),
    /// This request is at fault, and would be on any replica.
    Refused(String),
    /// It may work later, or on another replica.
    Unavailable(String),
}

impl Replicas {
    /// Texts go to these addresses and no others: not through a proxy, and not where a redirect points.
    pub fn new(addresses: &[String], key: Option<String>) -> Result<Self> {
        let tidy = |address: &String| {
            let url = Url::parse(address.trim())
                .ok()
                .filter(|url| ["http", "https"].contains(&url.scheme()) && url.password().is_none());
            let url = url.ok_or_else(|| {
                fixable!("A server's address must be like http://host:8080. Give any key in EDDA_LLM_KEY.")
            })?;
            Ok(url.as_str().trim_end_matches('/').trim_end_matches("/v1").to_string())
        };
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let client = client.user_agent("edda").connect_timeout(Duration::from_secs(5)).timeout(PATIENCE).build()?;
        Ok(Self {
            client,
            addresses: addresses.iter().map(tidy).collect::<Result<_>>()?,
            key,
            turn: AtomicUsize::new(0),
        })
    }

    /// A GET if there is no body. What a server says of a fault can quote the prompt, so only its status is passed on.
    pub fn ask_one(&self, address: &str, route: &str, body: Option<&Value>) -> Result<Answer> {
        let url = format!("{address}/v1/{route}");
        let mut request = match body {
            Some(body) => self.client.post(url).header("content-type", "application/json").body(body.to_string()),
            None => self.client.get(url),
        };
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let Ok((status, bytes)) = request.send().and_then(|response| Ok((response.status(), response.bytes()?))) else {
            return Ok(Answer::Unavailable(format!("{address} does not answer")));
        };
        match status.as_u16() {
            200 => serde_json::from_slice(&bytes)
                .map(Answer::Given)
                .or_fixable(|_| format!("{address} is not a llama-server or vLLM server.")),
            400 | 413 | 422 => {
                Ok(Answer::Refused(format!("{address} answered {status}, as it does to a prompt that is too long")))
            }
            408 | 429 | 500.. => Ok(Answer::Unavailable(format!("{address} answered {status}"))),
            401 | 403 => Err(fixable!("{address} answered {status}. Give its key in EDDA_LLM_KEY.")),
            _ => Err(fixable!("{address} answered {status}. Check the address: Edda follows no redirect.")),
        }
    }

    /// A chat's completion, or why this one was refused.
    pub fn chat(&self, body: &Value, progress: &Progress) -> Result<Result<Value, String>> {
        let (first, count, mut cause) =
            (self.turn.fetch_add(1, Ordering::Relaxed), self.addresses.len(), String::new());
        for attempt in 0..ROUNDS * count {
            if attempt > 0 && attempt % count == 0 {
                std::thread::sleep(Duration::from_millis(250 << (attempt / count)));
            }
            progress.advance(0)?;
            match self.ask_one(&self.addresses[(first + attempt) % count], "chat/completions", Some(body))? {
                Answer::Given(mut reply) => {
                    return Ok(Ok(reply.pointer_mut("/choices/0").map(Value::take).unwrap_or_default()));
                }
                Answer::Refused(why) => return Ok(Err(why)),
                Answer::Unavailable(why) => cause = why,
            }
        }
        Err(fixable!(
            "No server would take a request: {cause}. With a project, the job goes on from here when one is back."
        ))
    }
}
