//! Each LLM step through Edda's worker and through llama-server: the same GGUF, prompts and grammars.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use edda_augment::Prompted;
use edda_augment::decoder::Brief;
use edda_augment::prompts::Prompts;
use edda_core::{Pair, Progress, Result, Rule, Stance};
use edda_llm::{Llm, LocalLlm, Outcome, Reply, Request};
use edda_models::{Kind, Shelf};
use serde_json::{Value, json};

use crate::{Options, report};

const REQUESTS: usize = 32;
const STEPS: [&str; 5] = ["writing texts", "guided rules", "blind rules", "targets", "labels"];

pub fn steps(options: &Options, rows: &[[String; 3]]) {
    let gguf = Shelf::new(&edda_models::default_home().unwrap()).find("smollm2-1.7b", Kind::Llm).unwrap().weights();
    let pairs: Vec<_> = rows
        .iter()
        .step_by(rows.len() / REQUESTS)
        .take(REQUESTS)
        .map(|[text, target, _]| Pair::new(text, target))
        .collect();
    let ours = time(&LocalLlm::start(Path::new(env!("CARGO_BIN_EXE_edda")), &gguf).unwrap(), &pairs, STEPS.len());
    for (slots, count) in [(1, 1), (16, STEPS.len())] {
        let theirs =
            options.llama_server.as_ref().map(|program| time(&Server::start(program, &gguf, slots), &pairs, count));
        for step in (0..count).filter(|_| slots > 1 || theirs.is_some()) {
            let peer = theirs.as_ref().map(|theirs| {
                (format!("{:.1} s, llama-server, {slots} at a time", theirs[step]), theirs[step] / ours[step])
            });
            report(&format!("LLM: {}, {REQUESTS} requests", STEPS[step]), &format!("{:.1} s", ours[step]), peer);
        }
    }
}

/// The seconds that each of the first `count` steps takes.
fn time(llm: &dyn Llm, pairs: &[Pair], count: usize) -> Vec<f64> {
    let (prompts, progress) = (Prompts::new(&Default::default()).unwrap(), &Progress::default());
    let writer = Prompted { llm, prompts: &prompts };
    let guided: Vec<_> = pairs.iter().map(|pair| (pair.clone(), Stance::Favor)).collect();
    // Two texts for each rule, as the decoder asks.
    let briefs = (0..pairs.len()).map(|place| {
        let Pair { text, target, .. } = &pairs[place / 2];
        let rule = Rule {
            reason: format!("the author says that {}", edda_core::words::first(text, 10)),
            stance: Stance::Favor,
        };
        Brief { rule, target: target.clone(), tone: ["blunt", "polite"][place % 2], seed: place as u32 }
    });
    let (briefs, texts): (Vec<_>, Vec<_>) = (briefs.collect(), pairs.iter().map(|pair| pair.text.as_str()).collect());
    let bias = edda_augment::vote::Bias::NONE;
    let steps: [&dyn Fn() -> Result<()>; 5] = [
        &|| writer.write(&briefs, &[], progress).map(drop),
        &|| writer.encode_guided(&guided, None, progress).map(drop),
        &|| writer.encode_blind(pairs, bias, progress).map(drop),
        &|| writer.targets(&texts, progress).map(drop),
        &|| writer.label(pairs, bias, progress).map(drop),
    ];
    let timed = steps[..count].iter().map(|step| {
        let began = Instant::now();
        step().unwrap();
        began.elapsed().as_secs_f64()
    });
    timed.collect()
}

struct Server {
    child: Child,
    address: String,
    client: reqwest::blocking::Client,
    slots: usize,
}

impl Server {
    fn start(program: &Path, gguf: &Path, slots: usize) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = Command::new(program);
        command.arg("-m").arg(gguf).args([
            "--host",
            "127.0.0.1",
            "--port",
            &port,
            "--offline",
            "-np",
            &slots.to_string(),
            "-c",
            &(512 * slots).to_string(),
        ]);
        let client = reqwest::blocking::Client::builder().no_proxy().timeout(Duration::from_secs(900)).build().unwrap();
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let server = Self { child, address: format!("http://127.0.0.1:{port}"), client, slots };
        let is_ready = |_| {
            std::thread::sleep(Duration::from_millis(250));
            server
                .client
                .get(format!("{}/health", server.address))
                .send()
                .is_ok_and(|response| response.status().is_success())
        };
        assert!((0..400).any(is_ready), "llama-server did not start");
        server
    }

    fn post(&self, route: &str, body: Value) -> Value {
        let response = self.client.post(format!("{}/{route}", self.address)).body(body.to_string()).send().unwrap();
        serde_json::from_slice(&response.error_for_status().unwrap().bytes().unwrap()).unwrap()
    }

    /// Does the work of a request. Only the time is used, so the probabilities are not read out.
    fn answer(&self, request: &Request) {
        let framed = self.post("apply-template", json!({"messages": request.messages}));
        let (mut prompt, mut slot) = (format!("{}{}", framed["prompt"].as_str().unwrap(), request.opening), json!(-1));
        if let Some(write) = &request.write {
            let stop: Vec<_> = write.stop.chars().collect();
            let body = json!({"prompt": prompt, "grammar": write.grammar, "stop": stop, "n_predict": write.max_tokens,
                "temperature": write.temperature, "seed": write.seed, "top_k": 40, "top_p": 1, "min_p": 0.05, "repeat_penalty": 1});
            let written = self.post("completion", body);
            prompt += written["content"].as_str().unwrap();
            slot = written["id_slot"].clone();
        }
        if let Some(choose) = &request.choose {
            self.post(
                "completion",
                json!({"prompt": prompt + &choose.lead, "n_predict": 1, "n_probs": 20, "id_slot": slot}),
            );
        }
    }
}

impl Llm for Server {
    fn complete(&self, requests: &[Request], _: &Progress) -> Result<Vec<Outcome>> {
        let waiting = Mutex::new(requests.iter());
        let next = || waiting.lock().unwrap().next();
        std::thread::scope(|scope| {
            for _ in 0..self.slots {
                scope.spawn(|| std::iter::from_fn(next).for_each(|request| self.answer(request)));
            }
        });
        Ok(vec![Ok(Reply { probabilities: vec![1.0; 3], ..Reply::default() }); requests.len()])
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
