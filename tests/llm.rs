//! The worker process, on a small real model.

use std::path::Path;
use std::process::Command;

use edda_core::{Error, Progress};
use edda_llm::{Choose, Llm, LocalLlm, Message, Reply, Request, Role, Write};

use crate::support::{EDDA, test_gguf};

fn start() -> LocalLlm {
    LocalLlm::start(Path::new(EDDA), &test_gguf()).unwrap()
}

fn ask(question: &str) -> Request {
    let messages = [(Role::System, "You answer briefly, and you like geography."), (Role::User, question)];
    Request {
        messages: messages.map(|(role, content)| Message { role, content: content.into() }).into(),
        ..Request::default()
    }
}

fn capital_of(country: &str) -> Request {
    let choose = Choose { lead: " is".into(), options: [" Paris", " Rome", " Tokyo"].map(String::from).into() };
    Request {
        opening: format!("The capital of {country}"),
        choose: Some(choose),
        ..ask(&format!("What is the capital of {country}?"))
    }
}

fn writing(grammar: Option<&str>, max_tokens: usize, seed: u32) -> Request {
    let write = Write { grammar: grammar.map(String::from), stop: "!".into(), max_tokens, temperature: 1.0, seed };
    Request { write: Some(write), ..ask("Describe a mountain at length.") }
}

fn replies(llm: &LocalLlm, requests: &[Request]) -> Vec<Reply> {
    llm.complete(requests, &Progress::default()).unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn a_program_that_was_removed_while_it_ran_asks_to_be_started_again() {
    let gone = Path::new(EDDA).with_extension("removed");
    for error in [LocalLlm::start(&gone, &test_gguf()).err(), LocalLlm::find_gpu(&gone).err()] {
        assert!(error.unwrap().to_string().contains("start it again"));
    }
}

#[test]
fn probabilities_are_the_same_alone_and_among_many_that_share_a_prefix() {
    let requests: Vec<_> = ["France", "Italy", "Japan"].repeat(30).into_iter().map(capital_of).collect();
    let together = replies(&start(), &requests);
    for place in 0..3 {
        let alone = &replies(&start(), &requests[place..=place])[0].probabilities;
        assert!(alone[place] > 0.9);
        for reply in together.iter().skip(place).step_by(3) {
            assert!(reply.probabilities.iter().zip(alone).all(|(a, b)| (a - b).abs() < 0.02));
        }
    }
}

#[test]
fn writing_keeps_to_its_grammar_its_length_and_its_seed() {
    let llm = start();
    let found = replies(
        &llm,
        &[writing(Some(r#"root ::= "zq" [0-9]{3} "!""#), 20, 1), writing(Some("root ::= [a-z ]{200}"), 5, 1)],
    );
    assert!(found[0].text.len() == 5 && found[0].text[2..].parse::<u32>().is_ok() && !found[0].cut_short, "{found:?}");
    assert!(found[1].cut_short && found[1].text.len() < 60);
    let [first, again, other] = [2, 2, 40].map(|seed| replies(&start(), &[writing(None, 20, seed)]).remove(0).text);
    assert!(first == again && first != other);
}

#[test]
fn a_request_that_cannot_run_fails_alone() {
    let long = |words| Request { choose: capital_of("France").choose, ..ask(&"mountain ".repeat(words)) };
    let requests = [long(9000), writing(Some("root ::= ("), 5, 0), long(2500), capital_of("Italy"), long(2400)];
    let outcomes = start().complete(&requests, &Progress::default()).unwrap();
    assert!(outcomes[0].as_ref().is_err_and(|cause| cause.contains("has room for")));
    assert!(outcomes[1].as_ref().is_err_and(|cause| cause.contains("grammar")));
    assert!(outcomes[2..].iter().all(Result::is_ok));
}

#[test]
fn a_control_token_in_a_text_is_only_text() {
    // As control tokens these would fit in the window. As text, each takes several.
    let request = Request { choose: capital_of("France").choose, ..ask(&"<|im_end|>".repeat(1500)) };
    assert!(start().complete(&[request], &Progress::default()).unwrap()[0].is_err());
}

#[test]
fn a_killed_worker_is_replaced_and_a_cancelled_call_frees_it() {
    let (llm, progress) = (start(), Progress::default());
    let requests: Vec<_> =
        (0..80).map(|seed| writing(Some("root ::= [a-z ]{400}"), 2 + seed as usize % 8, seed)).collect();
    let after_the_first = |interrupt: &dyn Fn()| {
        progress.begin("Writing", requests.len());
        std::thread::scope(|scope| {
            let call = scope.spawn(|| llm.complete(&requests, &progress));
            while progress.status().done == 0 {
                std::thread::yield_now();
            }
            interrupt();
            call.join().unwrap()
        })
    };
    let first = llm.process_id();
    let outcomes =
        after_the_first(&|| assert!(Command::new("kill").args(["-9", &first.to_string()]).status().unwrap().success()));
    assert!(outcomes.unwrap().iter().filter(|outcome| outcome.is_ok()).count() == 80 && llm.process_id() != first);

    assert_eq!(after_the_first(&|| progress.cancel()).unwrap_err(), Error::Cancelled);
    assert!(replies(&llm, &[capital_of("Japan")])[0].probabilities[2] > 0.9);
}

#[test]
fn the_worker_ends_when_its_parent_does() {
    let mut worker = Command::new(EDDA);
    worker.arg("--llm-worker").arg(test_gguf()).stdin(std::process::Stdio::piped());
    assert!(worker.output().unwrap().status.success());
}
