//! Lines of JSON over the worker's standard input and output. No text touches a file or a socket.

use std::io::{self, BufRead, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Outcome, Placement, Request};

/// The first argument that turns an Edda program into the worker.
pub const WORKER_ARGUMENT: &str = "--llm-worker";
/// In place of a model's path, asks the worker only which GPU it would use.
pub const FIND_GPU: &str = "--gpu";

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// A later call goes ahead of earlier ones, so that an analyst's click does not wait for a job.
    Start {
        call: u64,
        requests: Vec<(usize, Request)>,
    },
    Abandon {
        call: u64,
    },
}

/// The worker's first line: where the model is loaded, or why it is not.
pub type Greeting = Result<Placement, String>;

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub call: u64,
    pub index: usize,
    pub outcome: Outcome,
}

pub fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)?;
    pipe.flush()
}

/// `None` once the other side has gone.
pub fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead) -> Option<T> {
    let mut line = String::new();
    pipe.read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}
