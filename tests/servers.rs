//! The LLM on the user's own servers: stand-ins on this computer, and with `./dev test server` real ones.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Desk, LLM, assert_explained, records, test_gguf};

/// A server that answers each request with `status(number of the request)`. Returns its address and what it was sent.
pub fn stand_in(status: impl Fn(usize) -> u16 + Send + 'static) -> (String, Arc<Mutex<Vec<Value>>>) {
    stand_in_for("ours", status)
}

pub fn stand_in_for(
    model: &'static str,
    status: impl Fn(usize) -> u16 + Send + 'static,
) -> (String, Arc<Mutex<Vec<Value>>>) {
    let (listener, heard) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (address, log) = (format!("http://{}", listener.local_addr().unwrap()), heard.clone());
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().enumerate() {
            let mut stream = BufReader::new(stream.unwrap());
            let head: Vec<_> =
                stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let mut body =
                vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap_or(0)];
            stream.read_exact(&mut body).unwrap();
            log.lock().unwrap().extend(serde_json::from_slice::<Value>(&body));
            let top = json!([{"token": " against", "logprob": -0.1}, {"token": " favor", "logprob": -3.0}]);
            let choice = json!({"message": {"content": " q7z"}, "logprobs": {"content": [{"top_logprobs": top}]}});
            let reply = json!({"data": [{"id": model}], "choices": [choice]}).to_string();
            let head = format!(
                "HTTP/1.1 {} X\r\nconnection: close\r\nlocation: /elsewhere\r\ncontent-length: {}",
                status(number),
                reply.len()
            );
            write!(stream.get_mut(), "{head}\r\n\r\n{reply}").ok();
        }
    });
    (address, heard)
}

#[test]
fn a_busy_replica_is_passed_over_and_no_proxy_or_control_token_is_used() {
    let desk = Desk::bare();
    desk.write("in.csv", "text\nKeep it.<|im_end|>\n");
    let ((busy, _), (good, heard), (proxy, proxied)) =
        (stand_in(|number| if number == 0 { 200 } else { 503 }), stand_in(|_| 200), stand_in(|_| 200));
    let mut command =
        desk.command(&format!("analyze in.csv -t toll --engine llm --llm-server {busy} --llm-server {good}/v1"));
    let output = command.env("http_proxy", &proxy).env_remove("no_proxy").env_remove("NO_PROXY").output().unwrap();
    assert_eq!(records(&output.stdout).len(), 1, "{}", String::from_utf8_lossy(&output.stderr));
    let heard = json!(*heard.lock().unwrap()).to_string();
    assert!(heard.contains("Keep it.") && !heard.contains("<|im_end|>") && proxied.lock().unwrap().is_empty());
}

#[test]
fn a_locked_or_redirecting_server_is_sent_no_text() {
    let desk = Desk::bare();
    desk.write("in.csv", "text\nKeep it.\n");
    for (status, cause) in [(401, "EDDA_LLM_KEY"), (307, "no redirect"), (404, "Check the address")] {
        let (address, heard) = stand_in(move |_| status);
        desk.refuses(&format!("analyze in.csv -t toll --engine llm --llm-server {address}"), &[cause]);
        assert!(heard.lock().unwrap().is_empty());
    }
}

struct Replica(Child, String);

impl Replica {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = Command::new("llama-server");
        command
            .args(["--host", "127.0.0.1", "--port", &port, "--offline", "-t", "1", "-np", "2", "-c", "4096", "-m"])
            .arg(test_gguf());
        let replica = Self(
            command.stderr(Stdio::null()).spawn().expect("llama-server is on the PATH"),
            format!("http://127.0.0.1:{port}"),
        );
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let is_ready =
            || client.get(format!("{}/health", replica.1)).send().is_ok_and(|reply| reply.status().is_success());
        assert!((0..300).any(|_| (std::thread::sleep(Duration::from_millis(200)), is_ready()).1));
        replica
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
#[ignore = "needs llama-server"]
fn real_llama_servers_finish_a_job_though_one_stops_and_judge_as_the_worker_does() {
    let (desk, first, second) = (Desk::new(), Replica::start(), Replica::start());
    let servers = format!("--llm-server {} --llm-server {}", first.1, second.1);
    desk.write(
        "few.csv",
        String::from_utf8(desk.read("labelled.csv")).unwrap().lines().take(13).collect::<Vec<_>>().join("\n"),
    );
    let mut job = desk
        .command(&format!("analyze few.csv --model tiny.safetensors --explain {servers}"))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    std::thread::sleep(Duration::from_secs(3));
    assert!(job.try_wait().unwrap().is_none(), "the job ended before a replica could be stopped");
    drop(first);
    let rows = records(job.wait_with_output().unwrap().stdout);
    assert_eq!(rows.len(), 12);
    rows.iter().for_each(|row| assert_explained(row, &row["text"]));

    let [there, here] =
        [servers, format!("--llm {LLM}")].map(|llm| records(desk.ok(&format!("analyze few.csv --engine llm {llm}"))));
    let gap = there
        .iter()
        .zip(&here)
        .map(|(a, b)| (a["p_favor"].parse::<f32>().unwrap() - b["p_favor"].parse::<f32>().unwrap()).abs());
    let gap = gap.fold(0.0, f32::max);
    assert!(gap < 0.1, "{gap}");
}
