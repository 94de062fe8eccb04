//! Picking rows, each at most once. The gradient is then a pick too, where candle's own for
//! `index_select` adds row after row, which on a GPU leaves nearly all its cores idle.

use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, CudaStorage, CustomOp2, Layout, MetalStorage, Result, Shape, Tensor};

/// What candle's `index_select` takes for a row of zeros.
const ZEROS: u32 = u32::MAX;

/// The rows of the matrix `x` that `rows` names, with zeros for each `None`.
pub fn pick(x: &Tensor, rows: impl Iterator<Item = Option<usize>>) -> Result<Tensor> {
    let rows: Vec<_> = rows.map(|row| row.map_or(ZEROS, |row| row as u32)).collect();
    let mut back = vec![ZEROS; x.dim(0)?];
    for (row, place) in rows.iter().zip(0..).filter(|(row, _)| **row != ZEROS) {
        back[*row as usize] = place;
    }
    x.contiguous()?.apply_op2(&Tensor::new(rows, x.device())?, Pick { back })
}

struct Pick {
    /// Where each row went.
    back: Vec<u32>,
}

fn select<S: BackendStorage>(x: &S, of_x: &Layout, rows: &S, of_rows: &Layout) -> Result<(S, Shape)> {
    Ok((x.index_select(rows, of_x, of_rows, 0)?, (of_rows.dim(0)?, of_x.dim(1)?).into()))
}

impl CustomOp2 for Pick {
    fn name(&self) -> &'static str {
        "pick"
    }

    fn cpu_fwd(&self, x: &CpuStorage, a: &Layout, rows: &CpuStorage, b: &Layout) -> Result<(CpuStorage, Shape)> {
        select(x, a, rows, b)
    }

    fn cuda_fwd(&self, x: &CudaStorage, a: &Layout, rows: &CudaStorage, b: &Layout) -> Result<(CudaStorage, Shape)> {
        select(x, a, rows, b)
    }

    fn metal_fwd(
        &self,
        x: &MetalStorage,
        a: &Layout,
        rows: &MetalStorage,
        b: &Layout,
    ) -> Result<(MetalStorage, Shape)> {
        select(x, a, rows, b)
    }

    fn bwd(&self, x: &Tensor, _: &Tensor, _: &Tensor, upstream: &Tensor) -> Result<(Option<Tensor>, Option<Tensor>)> {
        Ok((Some(upstream.contiguous()?.index_select(&Tensor::new(&*self.back, x.device())?, 0)?), None))
    }
}
