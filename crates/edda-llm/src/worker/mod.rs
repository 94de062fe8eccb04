//! The child process that runs llama.cpp.

mod chat;
mod scheduler;
mod task;

use std::io::{stdin, stdout};
use std::path::Path;
use std::process::exit;
use std::sync::mpsc;

use edda_core::{OrFixable, Result};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;

use crate::protocol::{self, Greeting, LIST_GPUS, Order, WORKER_ARGUMENT};
use chat::Chat;
use scheduler::Scheduler;

/// If this process was started as the worker, serves until the parent goes, and never returns.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    if let (Some(flag), Some(gguf)) = (arguments.next(), arguments.next())
        && flag == WORKER_ARGUMENT
    {
        if gguf == LIST_GPUS {
            protocol::send(stdout(), &backend().map(|_| gpus())).ok();
        } else if let Err(error) = serve(Path::new(&gguf)) {
            protocol::send(stdout(), &Greeting::Err(error.to_string())).ok();
        }
        exit(1);
    }
}

/// Starts llama.cpp on the best CPU code for this processor. Once a process.
pub fn backend() -> Result<LlamaBackend> {
    #[cfg(feature = "dynamic-backends")]
    {
        // Left to itself, ggml would also load libraries from the current folder.
        let program = std::env::current_exe()?;
        let folders = ["lib/edda", "../lib/edda", "."].map(|folder| program.with_file_name(folder));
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

fn gpus() -> Vec<String> {
    use llama_cpp_2::LlamaBackendDeviceType::{Gpu, IntegratedGpu};
    let devices = llama_cpp_2::list_llama_ggml_backend_devices().into_iter();
    devices
        .filter(|device| matches!(device.device_type, Gpu | IntegratedGpu))
        .map(|device| device.description)
        .collect()
}

fn serve(gguf: &Path) -> Result<()> {
    let (sender, orders) = mpsc::channel::<Order>();
    std::thread::spawn(move || {
        while protocol::receive(&mut stdin().lock()).is_some_and(|order| sender.send(order).is_ok()) {}
        // The pipe closes when the parent ends, however it ends.
        exit(0);
    });

    let backend = backend()?;
    let model = LlamaModel::load_from_file(&backend, gguf, &LlamaModelParams::default()).or_fixable(|_| {
        "it is damaged, or not a model that llama.cpp knows. Get the file again, or choose another model".into()
    })?;
    let mut scheduler = Scheduler::new(&backend, &model, Chat::new(&model)?)?;
    protocol::send(stdout(), &Greeting::Ok(()))?;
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
