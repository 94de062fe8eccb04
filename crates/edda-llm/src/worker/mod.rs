//! The child process that runs llama.cpp.

mod chat;
mod gpu;
mod scheduler;
mod task;

use std::convert::Infallible;
use std::io::{stdin, stdout};
use std::path::Path;
use std::process::exit;
use std::sync::mpsc;

use edda_core::Result;
use llama_cpp_2::llama_backend::LlamaBackend;

use crate::Placement;
use crate::protocol::{self, FIND_GPU, Greeting, Order, WORKER_ARGUMENT};
use chat::Chat;
use scheduler::Scheduler;

/// If this process was started as the worker, serves until the parent goes, and never returns.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    if let (Some(flag), Some(gguf)) = (arguments.next(), arguments.next())
        && flag == WORKER_ARGUMENT
    {
        let greeting = match gguf == FIND_GPU {
            true => backend().map(|_| {
                gpu::best()
                    .map_or_else(|none| none, |gpu| Placement { gpu: Some(gpu.description), ..Placement::default() })
            }),
            false => serve(Path::new(&gguf)).map(|never| match never {}),
        };
        protocol::send(stdout(), &greeting.map_err(|error| error.to_string())).ok();
        exit(1);
    }
}

/// Starts llama.cpp on the best CPU code for this processor. Once a process.
pub fn backend() -> Result<LlamaBackend> {
    #[cfg(feature = "dynamic-backends")]
    {
        // Left to itself, ggml would also load libraries from the current folder.
        let program = std::env::current_exe()?;
        // On macOS that can be a link to the program.
        let program = if cfg!(target_os = "macos") { program.canonicalize()? } else { program };
        let folders = ["lib/edda", "../lib/edda", "../Frameworks", "."].map(|folder| program.with_file_name(folder));
        folders
            .iter()
            .find(|folder| folder.is_dir())
            .inspect(|folder| llama_cpp_2::llama_backend::load_backends_from_path(folder));
        if llama_cpp_2::list_llama_ggml_backend_devices().is_empty() {
            return Err(edda_core::fixable!("llama.cpp's libraries are missing from lib/edda. Install Edda again"));
        }
    }
    let mut backend = LlamaBackend::init()?;
    backend.void_logs();
    Ok(backend)
}

fn serve(gguf: &Path) -> Result<Infallible> {
    let (sender, orders) = mpsc::channel::<Order>();
    std::thread::spawn(move || {
        while protocol::receive(&mut stdin().lock()).is_some_and(|order| sender.send(order).is_ok()) {}
        // The pipe closes when the parent ends, however it ends.
        exit(0);
    });

    let backend = backend()?;
    let (model, placement) = gpu::load(&backend, gguf)?;
    let mut scheduler = Scheduler::new(&backend, &model, Chat::new(&model)?)?;
    protocol::send(stdout(), &Greeting::Ok(placement))?;
    loop {
        let first = if scheduler.is_idle() { Some(orders.recv()?) } else { None };
        let mut answers = Vec::new();
        for order in first.into_iter().chain(orders.try_iter()) {
            match order {
                Order::Start { call, requests } => answers.extend(scheduler.enqueue(call, requests)),
                Order::Abandon { call } => scheduler.abandon(call),
            }
        }
        answers.extend(scheduler.step()?);
        answers.iter().try_for_each(|answer| protocol::send(stdout(), answer))?;
    }
}
