//! Strided f32 matrix products: a bounds-checked door to the `gemm` crate.
#![allow(unsafe_code)]

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    data: &'a [f32],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    /// A whole row-major matrix.
    pub fn new(data: &'a [f32], columns: usize) -> Self {
        Self::strided(data, [data.len() / columns, columns], columns)
    }

    /// A matrix whose rows start `stride` apart.
    pub fn strided(data: &'a [f32], shape: [usize; 2], stride: usize) -> Self {
        assert!(fits(data, shape, stride));
        Self { data, shape, strides: [stride, 1] }
    }

    pub fn t(self) -> Self {
        let (Self { data, .. }, [rows, columns], [down, across]) = (self, self.shape, self.strides);
        Self { data, shape: [columns, rows], strides: [across, down] }
    }

    /// `scale · self · other`, row-major.
    pub fn times(self, other: Matrix, scale: f32) -> Vec<f32> {
        let mut out = vec![0.0; self.shape[0] * other.shape[1]];
        self.add_product(other, scale, &mut out, other.shape[1]);
        out
    }

    /// Adds `scale · self · other` to `out`, whose rows start `stride` apart.
    pub fn add_product(self, other: Matrix, scale: f32, out: &mut [f32], stride: usize) {
        let ([rows, depth], [other_depth, columns]) = (self.shape, other.shape);
        assert!(depth == other_depth && stride >= columns && fits(out, [rows, columns], stride));
        // SAFETY: all three matrices were checked to lie inside their slices, and the rows of
        // `out`, which is borrowed exclusively, do not overlap.
        unsafe {
            gemm::gemm(
                rows,
                columns,
                depth,
                out.as_mut_ptr(),
                1,
                stride as isize,
                true,
                self.data.as_ptr(),
                self.strides[1] as isize,
                self.strides[0] as isize,
                other.data.as_ptr(),
                other.strides[1] as isize,
                other.strides[0] as isize,
                1.0,
                scale,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

fn fits(data: &[f32], [rows, columns]: [usize; 2], stride: usize) -> bool {
    rows == 0 || (rows - 1) * stride + columns <= data.len()
}

/// Adds the transpose of `from`, which is `rows` by `columns`, to `to`.
pub fn add_transposed(from: &[f32], from_stride: usize, [rows, columns]: [usize; 2], to: &mut [f32], stride: usize) {
    const TILE: usize = 8;
    let whole = rows - rows % TILE;
    for top in (0..whole).step_by(TILE) {
        let lines: [&[f32]; TILE] = std::array::from_fn(|row| &from[(top + row) * from_stride..][..columns]);
        for column in 0..columns {
            for (sum, line) in to[column * stride + top..][..TILE].iter_mut().zip(lines) {
                *sum += line[column];
            }
        }
    }
    for row in whole..rows {
        for column in 0..columns {
            to[column * stride + row] += from[row * from_stride + column];
        }
    }
}
