//! The app's side of the worker. llama.cpp aborts on some input, so it runs in a child process,
//! and a crash costs only the requests that were under way.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use edda_core::{Progress, Result, fixable};

use crate::protocol::{self, Answer, Greeting, LIST_GPUS, Order, WORKER_ARGUMENT};
use crate::{Llm, Outcome, Request};

/// How often a waiting call looks whether its job was paused or cancelled.
const GLANCE: Duration = Duration::from_millis(100);

pub struct LocalLlm {
    program: PathBuf,
    gguf: PathBuf,
    worker: Mutex<Arc<Worker>>,
}

/// Where to pass each open call's answers. `None` once the worker has died.
type Calls = Arc<Mutex<Option<HashMap<u64, Sender<Answer>>>>>;

struct Worker {
    child: Mutex<Child>,
    calls: Calls,
    next_call: AtomicU64,
}

impl LocalLlm {
    /// `program` is an Edda executable: one that calls [`crate::worker::serve_if_asked`].
    pub fn start(program: &Path, gguf: &Path) -> Result<Self> {
        let worker = Mutex::new(Worker::start(program, gguf)?);
        Ok(Self { program: program.into(), gguf: gguf.into(), worker })
    }

    /// The GPUs that a worker would use.
    pub fn gpus(program: &Path) -> Result<Vec<String>> {
        let output = Command::new(program).args([WORKER_ARGUMENT, LIST_GPUS]).output()?;
        protocol::receive(&mut output.stdout.as_slice())
            .unwrap_or(Err(fixable!("llama.cpp crashed while it looked for one")))
    }

    pub fn process_id(&self) -> u32 {
        lock(&lock(&self.worker).child).id()
    }

    fn living_worker(&self) -> Result<Arc<Worker>> {
        let mut worker = lock(&self.worker);
        if lock(&worker.calls).is_none() {
            *worker = Worker::start(&self.program, &self.gguf)?;
        }
        Ok(worker.clone())
    }
}

impl Llm for LocalLlm {
    fn complete(&self, requests: &[Request], progress: &Progress) -> Result<Vec<Outcome>> {
        let mut outcomes: Vec<Option<Outcome>> = vec![None; requests.len()];
        let mut fruitless_crashes = 0;
        while outcomes.contains(&None) {
            progress.advance(0)?;
            let open = requests.iter().cloned().enumerate().filter(|(index, _)| outcomes[*index].is_none());
            let call = Call::start(self.living_worker()?, open.collect());
            while outcomes.contains(&None) && !progress.is_interrupted() {
                match call.answers.recv_timeout(GLANCE) {
                    Ok(answer) => {
                        (outcomes[answer.index], fruitless_crashes) = (Some(answer.outcome), 0);
                        progress.advance(1)?;
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) if fruitless_crashes < 2 => {
                        fruitless_crashes += 1;
                        break;
                    }
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(fixable!(
                            "The LLM keeps crashing on {}. Check it with `edda models verify`, free some memory, or choose a smaller model.",
                            self.gguf.display()
                        ));
                    }
                }
            }
        }
        Ok(outcomes.into_iter().flatten().collect())
    }
}

impl Worker {
    fn start(program: &Path, gguf: &Path) -> Result<Arc<Self>> {
        let mut command = Command::new(program);
        command.arg(WORKER_ARGUMENT).arg(gguf).env("GGML_NO_BACKTRACE", "1").env_remove("GGML_BACKEND_PATH");
        command.env_remove("EDDA_PASSPHRASE").env_remove("EDDA_NEW_PASSPHRASE").env_remove("EDDA_LLM_KEY");
        // What llama.cpp prints as it fails can quote a prompt.
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut output = BufReader::new(child.stdout.take().expect("it was piped"));
        let calls: Calls = Arc::new(Mutex::new(Some(HashMap::new())));
        let worker = Arc::new(Self { child: Mutex::new(child), calls: calls.clone(), next_call: AtomicU64::new(0) });
        let greeting = protocol::receive::<Greeting>(&mut output);
        if let Err(cause) =
            greeting.unwrap_or(Err("llama.cpp crashed on it. Get the file again, or choose another model".into()))
        {
            return Err(fixable!("Cannot use the LLM {}: {cause}.", gguf.display()));
        }
        std::thread::spawn(move || {
            while let Some(answer) = protocol::receive::<Answer>(&mut output) {
                if let Some(call) = lock(&calls).as_ref().and_then(|calls| calls.get(&answer.call)) {
                    call.send(answer).ok();
                }
            }
            *lock(&calls) = None;
        });
        Ok(worker)
    }

    /// A broken pipe needs no handling here: the reading thread reports the death.
    fn order(&self, order: &Order) {
        if let Some(input) = &mut lock(&self.child).stdin {
            protocol::send(input, order).ok();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let mut child = lock(&self.child);
        child.kill().and_then(|()| child.wait()).ok();
    }
}

/// Requests that the worker is busy with. Dropping it abandons those still open.
struct Call {
    worker: Arc<Worker>,
    id: u64,
    answers: Receiver<Answer>,
}

impl Call {
    fn start(worker: Arc<Worker>, requests: Vec<(usize, Request)>) -> Self {
        let (id, (sender, answers)) = (worker.next_call.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        lock(&worker.calls).as_mut().map(|calls| calls.insert(id, sender));
        worker.order(&Order::Start { call: id, requests });
        Self { worker, id, answers }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        lock(&self.worker.calls).as_mut().map(|calls| calls.remove(&self.id));
        self.worker.order(&Order::Abandon { call: self.id });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
