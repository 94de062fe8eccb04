//! The bridge from kernels on slices to candle's automatic differentiation.

use std::ops::{Deref, Range};
use std::sync::Mutex;

use candle_core::{CpuStorage, CustomOp3, DType, Device, Layout, Shape, Storage, StorageRef, Tensor};
use edda_core::Result;

/// The values of a tensor, borrowed.
pub struct Floats<'a> {
    storage: StorageRef<'a>,
    range: Range<usize>,
}

impl<'a> Floats<'a> {
    pub fn of(tensor: &'a Tensor) -> Self {
        let (storage, layout) = tensor.storage_and_layout();
        let (start, end) = layout.contiguous_offsets().expect("the encoder's tensors are contiguous");
        Self { storage, range: start..end }
    }
}

impl Deref for Floats<'_> {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        let Storage::Cpu(CpuStorage::F32(values)) = &*self.storage else {
            unreachable!("kernels are chosen only for f32 tensors on the CPU");
        };
        &values[self.range.clone()]
    }
}

/// Makes a kernel's `output` a node of the graph, computed from up to three `inputs`.
///
/// `backward` gets the inputs and the output's gradient, and returns the inputs' gradients in
/// order. It may leave empty that of an input which nothing is learned from.
pub fn attach(
    inputs: &[&Tensor],
    output: Vec<f32>,
    shape: (usize, usize),
    backward: impl Fn([&[f32]; 3], &[f32]) -> Vec<Vec<f32>> + Send + Sync + 'static,
) -> Result<Tensor> {
    if !inputs.iter().any(|input| input.track_op()) {
        return Ok(Tensor::from_vec(output, shape, &Device::Cpu)?);
    }
    let unused = Tensor::zeros(1, DType::F32, &Device::Cpu)?;
    let [first, second, third] = [0, 1, 2].map(|index| inputs.get(index).copied().unwrap_or(&unused));
    Ok(first.apply_op3(second, third, Node { output: Mutex::new(output), shape, backward })?)
}

struct Node<F> {
    output: Mutex<Vec<f32>>,
    shape: (usize, usize),
    backward: F,
}

impl<F: Fn([&[f32]; 3], &[f32]) -> Vec<Vec<f32>>> CustomOp3 for Node<F> {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        let output = std::mem::take(&mut *self.output.lock().expect("candle runs an operation once"));
        Ok((CpuStorage::F32(output), self.shape.into()))
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        third: &Tensor,
        _: &Tensor,
        upstream: &Tensor,
    ) -> candle_core::Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let (values, upstream) = ([first, second, third].map(Floats::of), upstream.contiguous()?);
        let mut gradients =
            (self.backward)(values.each_ref().map(|floats| &**floats), &Floats::of(&upstream)).into_iter();
        let mut next = |input: &Tensor| {
            let gradient = gradients.next().filter(|_| input.track_op());
            gradient.map(|gradient| Tensor::from_vec(gradient, input.shape(), &Device::Cpu)).transpose()
        };
        Ok((next(first)?, next(second)?, next(third)?))
    }
}
