//! Choosing a GPU, and how many of a model's layers to put on it.

use std::path::Path;

use edda_core::{OrFixable, Result};
use llama_cpp_2::LlamaBackendDevice;
use llama_cpp_2::LlamaBackendDeviceType::{Gpu, IntegratedGpu};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;

use super::scheduler::CELLS;
use crate::Placement;

const MB: u64 = 1 << 20;
/// Left free for a batch's activations, and for the screen.
const HEADROOM: u64 = 512 * MB;

/// A card of its own goes before one that shares the processor's memory.
pub fn best() -> Result<LlamaBackendDevice, Placement> {
    let devices = llama_cpp_2::list_llama_ggml_backend_devices().into_iter();
    let gpus = devices.filter(|device| matches!(device.device_type, Gpu | IntegratedGpu) && !edda_core::gpu::is_off());
    gpus.max_by_key(|gpu| (gpu.device_type == Gpu, gpu.memory_free)).ok_or_else(|| {
        Placement::processor(if edda_core::gpu::is_off() {
            "EDDA_GPU is off."
        } else if cfg!(feature = "cuda") {
            "CUDA found no graphics card. If there is one, install NVIDIA's driver."
        } else if cfg!(feature = "vulkan") {
            "Vulkan found no graphics card. If there is one, install its driver."
        } else if cfg!(target_os = "macos") {
            "Metal found no graphics processor."
        } else {
            "This build of Edda has no support for graphics cards."
        })
    })
}

/// Loads a model with as much of it on the best GPU as there is room for.
pub fn load(backend: &LlamaBackend, gguf: &Path) -> Result<(LlamaModel, Placement)> {
    let load = |devices: &[usize], settings: LlamaModelParams| {
        LlamaModel::load_from_file(backend, gguf, &settings.with_devices(devices)?).or_fixable(|_| {
            "it is damaged, or not a model that llama.cpp knows. Get the file again, or choose another model".into()
        })
    };
    let on_processor = |placement| Ok((load(&[], LlamaModelParams::default().with_n_gpu_layers(0))?, placement));
    let gpu = match best() {
        Ok(gpu) => gpu,
        Err(placement) => return on_processor(placement),
    };
    let outline = load(&[], LlamaModelParams::default().with_no_alloc(true))?;
    // The output counts as a layer.
    let (all, name) = (outline.n_layer() + 1, gpu.description);
    let cache_width = outline.n_embd() as u64 * u64::from(outline.n_head_kv()) / u64::from(outline.n_head().max(1));
    let room = (gpu.memory_free as u64).min(edda_core::gpu::most_megabytes()?.saturating_mul(MB));
    let layers = layers_that_fit(room, outline.size(), cache_width, all);
    let remark = (layers < all).then(|| format!("{name} has room for {layers} of the LLM's {all} layers."));
    let placement = Placement { gpu: (layers > 0).then_some(name), is_setback: remark.is_some(), remark };
    match layers {
        0 => on_processor(placement),
        _ => Ok((load(&[gpu.index], LlamaModelParams::default().with_n_gpu_layers(layers))?, placement)),
    }
}

/// Each layer brings its share of the weights, and a key and a value in f16 for every cell of the cache.
fn layers_that_fit(room: u64, weights: u64, cache_width: u64, all: u32) -> u32 {
    let layer = weights.div_ceil(all.into()) + 4 * cache_width * CELLS as u64;
    (room.saturating_sub(HEADROOM) / layer.max(1)).min(all.into()) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_and_the_headroom_count_against_the_layers() {
        // 40 MB of weights and 32 MB of cache a layer.
        let fit = |megabytes| layers_that_fit(megabytes * MB, 1000 * MB, 2048, 25);
        assert_eq!([100, 583, 584, 1232, 2312, 80_000].map(fit), [0, 0, 1, 10, 25, 25]);
    }
}
