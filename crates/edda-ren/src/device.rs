//! Where the network runs. On a GPU every operation takes its composed form, in f32.

use std::sync::LazyLock;

use candle_core::{Device, Tensor};
use edda_core::gpu;

/// The device, and why it is the processor if a GPU was tried.
static CHOSEN: LazyLock<(Device, Option<String>)> = LazyLock::new(|| {
    // Metal has to be asked for, because it has never been timed against the int8 kernels.
    let device = if cfg!(feature = "cuda") && !gpu::is_off() {
        Device::new_cuda(0)
    } else if cfg!(target_os = "macos") && gpu::is_for_all() {
        Device::new_metal(0)
    } else {
        return (Device::Cpu, None);
    };
    // A driver that is too old opens the device, and fails only at the first kernel.
    let working = device.and_then(|device| {
        let ones = Tensor::new(&[[1.0_f32]], &device)?;
        ones.matmul(&ones)?.exp()?.to_vec2::<f32>().map(|_| device)
    });
    working
        .map_or_else(|cause| (Device::Cpu, cause.to_string().lines().next().map(String::from)), |device| (device, None))
});

pub(crate) fn chosen() -> Device {
    CHOSEN.0.clone()
}

/// Where the classifier runs, in words.
pub fn describe_device() -> String {
    match &*CHOSEN {
        (Device::Cuda(_), _) => "CUDA".into(),
        (Device::Metal(_), _) => "Metal".into(),
        (Device::Cpu, None) => "the processor".into(),
        (Device::Cpu, Some(cause)) => format!("the processor, since the GPU failed ({cause})"),
    }
}
