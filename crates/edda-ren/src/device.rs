//! Where the network runs. On a GPU every operation takes its composed form, in f32.

use std::sync::LazyLock;

use candle_core::{Device, Tensor};
use edda_core::gpu;

/// The device, and why it is the processor if a GPU was tried.
static CHOSEN: LazyLock<(Device, Option<String>)> = LazyLock::new(|| {
    // Metal has to be asked for, because it has never been timed against the int8 kernels.
    let device = if cfg!(feature = "cuda") && !gpu::is_off() {
        cuda()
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

/// `Device::new_cuda` gives each thread a stream of its own and never waits for another's, so a tensor
/// that crosses threads could be read before it is written. Here all threads share one stream.
#[allow(unsafe_code)]
fn cuda() -> candle_core::Result<Device> {
    let device = Device::new_cuda_with_stream(0)?;
    // SAFETY: the events only order work between streams, and there is one.
    #[cfg(feature = "cuda")]
    unsafe {
        device.as_cuda_device()?.disable_event_tracking();
    }
    Ok(device)
}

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

#[cfg(all(test, feature = "cuda"))]
mod tests {
    use super::*;

    #[test]
    fn another_thread_reads_a_result_only_when_it_is_ready() {
        let means = Tensor::full(1.0_f32 / 4096.0, (4096, 4096), &chosen()).unwrap().contiguous().unwrap();
        let result = (0..20).fold(means.ones_like().unwrap(), |x, _| (x.matmul(&means).unwrap() + 1.0).unwrap());
        let read = std::thread::spawn(move || result.min_all().unwrap().to_scalar::<f32>().unwrap());
        assert_eq!(read.join().unwrap(), 21.0);
    }
}
