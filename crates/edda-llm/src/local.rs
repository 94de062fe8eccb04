//! The app's side of the worker. llama.cpp aborts on some input, so it runs in a child process,
//! and a crash costs only the requests that were under way. After one on a GPU, the next worker
//! keeps to the processor.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt::Display;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use edda_core::{OrFixable, Progress, Result, fixable, gpu};

use crate::protocol::{self, Answer, FIND_GPU, Greeting, Order, WORKER_ARGUMENT};
use crate::{Llm, Outcome, Placement, Request};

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
    placement: Placement,
    setback_is_told: AtomicBool,
}

impl LocalLlm {
    /// `program` is an Edda executable: one that calls [`crate::worker::serve_if_asked`].
    pub fn start(program: &Path, gguf: &Path) -> Result<Self> {
        gpu::most_megabytes()?;
        let worker = Worker::start(program, gguf, None)
            .or_else(|_| Worker::start(program, gguf, Some(Placement::after_failure("as the model was loaded"))))?;
        Ok(Self { program: program.into(), gguf: gguf.into(), worker: Mutex::new(worker) })
    }

    /// Where a worker would run, whatever its model.
    pub fn find_gpu(program: &Path) -> Result<Placement> {
        let output = command(program, FIND_GPU.as_ref(), true).output().or_fixable(cannot_start)?;
        let greeting = protocol::receive::<Greeting>(&mut output.stdout.as_slice());
        greeting.unwrap_or(Ok(Placement::after_failure("at once"))).map_err(|cause| fixable!("{cause}."))
    }

    pub fn placement(&self) -> Placement {
        lock(&self.worker).placement.clone()
    }

    pub fn process_id(&self) -> u32 {
        lock(&lock(&self.worker).child).id()
    }

    fn living_worker(&self, progress: &Progress) -> Result<Arc<Worker>> {
        let mut worker = lock(&self.worker);
        if lock(&worker.calls).is_none() {
            let placement = match worker.placement.gpu {
                Some(_) => Placement::after_failure("during a job"),
                None => worker.placement.clone(),
            };
            *worker = Worker::start(&self.program, &self.gguf, Some(placement))?;
        }
        if worker.placement.is_setback && !worker.setback_is_told.swap(true, Ordering::Relaxed) {
            worker.placement.remark.iter().for_each(|remark| progress.tell(remark));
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
            let call = Call::start(self.living_worker(progress)?, open.collect());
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

fn command(program: &Path, model: &OsStr, may_use_gpu: bool) -> Command {
    let mut command = Command::new(program);
    // What llama.cpp prints as it fails can quote a prompt.
    command.arg(WORKER_ARGUMENT).arg(model).stderr(Stdio::null()).env("GGML_NO_BACKTRACE", "1");
    // Vulkan would load every overlay and recorder that is installed, and some talk to the display.
    command.env("VK_LOADER_LAYERS_DISABLE", "~implicit~");
    for name in
        ["EDDA_PASSPHRASE", "EDDA_NEW_PASSPHRASE", "EDDA_LLM_KEY", "GGML_BACKEND_PATH", "DISPLAY", "WAYLAND_DISPLAY"]
    {
        command.env_remove(name);
    }
    if !may_use_gpu || gpu::is_off() {
        // A driver can crash as soon as it is asked for its devices.
        command.env(gpu::SWITCH, "off").env("VK_LOADER_DRIVERS_DISABLE", "*").env("VK_ICD_FILENAMES", "none");
        command.env("CUDA_VISIBLE_DEVICES", "-1");
    }
    command
}

/// The worker is this program again, whose file is gone once a package has replaced it.
fn cannot_start(cause: &dyn Display) -> String {
    format!("Cannot start the LLM: {cause}. If Edda was updated or moved while it ran, start it again.")
}

impl Worker {
    /// With a placement on the processor, it keeps to that.
    fn start(program: &Path, gguf: &Path, on_processor: Option<Placement>) -> Result<Arc<Self>> {
        let mut command = command(program, gguf.as_os_str(), on_processor.is_none());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().or_fixable(cannot_start)?;
        let mut output = BufReader::new(child.stdout.take().expect("it was piped"));
        let calls: Calls = Arc::new(Mutex::new(Some(HashMap::new())));
        let mut worker = Self {
            child: Mutex::new(child),
            calls: calls.clone(),
            next_call: AtomicU64::new(0),
            placement: Placement::default(),
            setback_is_told: AtomicBool::new(false),
        };
        let greeting = protocol::receive::<Greeting>(&mut output)
            .unwrap_or(Err("llama.cpp crashed on it. Get the file again, or choose another model".into()));
        let chosen = greeting.map_err(|cause| fixable!("Cannot use the LLM {}: {cause}.", gguf.display()))?;
        worker.placement = on_processor.unwrap_or(chosen);
        std::thread::spawn(move || {
            while let Some(answer) = protocol::receive::<Answer>(&mut output) {
                if let Some(call) = lock(&calls).as_ref().and_then(|calls| calls.get(&answer.call)) {
                    call.send(answer).ok();
                }
            }
            *lock(&calls) = None;
        });
        Ok(Arc::new(worker))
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
