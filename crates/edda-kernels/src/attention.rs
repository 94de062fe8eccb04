//! Multi-head self-attention over one text, with DeBERTa's relative positions if there are any.
//!
//! A token's row holds its query, key and value side by side. DeBERTa adds two terms to the score
//! of query `i` and key `j`: `query[i] · position_key[i - j]` and `key[j] · position_query[i - j]`.
//! Each is a product with a table of distances whose rows are then shifted by one more place
//! apiece, and a row stride that is one too long does that shift for free.

use multiversion::multiversion;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use crate::dot;
use crate::matrix::{Matrix, add_transposed};

/// Rows are multiplied with the table in bands, each against only the distances it can reach.
/// A band overshoots by up to this much on either side, into the margins of [`Scores`].
const BAND: usize = 24;

pub struct Attention {
    pub width: usize,
    pub heads: usize,
    pub scale: f32,
    pub positions: Option<Positions>,
}

/// The projected position embeddings: `width` rows, with a column for each distance.
pub struct Positions {
    /// Column `reach + d` serves a query whose key lies `d` places later.
    keys: Vec<f32>,
    /// Column `reach + d` serves a key whose query lies `d` places later.
    queries: Vec<f32>,
    reach: usize,
}

impl Positions {
    /// `keys` and `queries` have a column for each bucket; `bucket` gives the one for `i - j`.
    pub fn new(keys: &[f32], queries: &[f32], width: usize, reach: usize, bucket: impl Fn(isize) -> usize) -> Self {
        let spread = |table: &[f32], sign: isize| {
            let columns: Vec<_> = (-(reach as isize)..=reach as isize).map(|d| bucket(sign * d)).collect();
            let mut spread = Vec::with_capacity(width * columns.len());
            for row in table.chunks(table.len() / width) {
                spread.extend(columns.iter().map(|column| row[*column]));
            }
            spread
        };
        Self { keys: spread(keys, -1), queries: spread(queries, 1), reach }
    }
}

/// A matrix of scores with a margin to the left and right of each row.
struct Scores {
    data: Vec<f32>,
    rows: usize,
    columns: usize,
}

impl Scores {
    fn zeros(rows: usize, columns: usize) -> Self {
        Self { data: vec![0.0; rows * (columns + 2 * BAND)], rows, columns }
    }

    fn stride(&self) -> usize {
        self.columns + 2 * BAND
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::strided(&self.data[BAND..], [self.rows, self.columns], self.stride())
    }

    fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let (stride, columns) = (self.stride(), self.columns);
        self.data.chunks_mut(stride).map(move |row| &mut row[BAND..][..columns])
    }

    fn add_product(&mut self, a: Matrix, b: Matrix, scale: f32) {
        let stride = self.stride();
        a.add_product(b, scale, &mut self.data[BAND..], stride);
    }

    fn add_transposed(&mut self, other: &Self) {
        let stride = self.stride();
        add_transposed(
            &other.data[BAND..],
            other.stride(),
            [other.rows, other.columns],
            &mut self.data[BAND..],
            stride,
        );
    }

    /// For each band: its first row, its height, where its skewed view starts in `data`, and how
    /// many distances it spans, the first of them being minus its last row.
    fn bands(&self) -> impl Iterator<Item = (usize, usize, usize, usize)> + use<> {
        let (rows, columns, stride) = (self.rows, self.columns, self.stride());
        (0..rows).step_by(BAND).map(move |top| {
            let height = BAND.min(rows - top);
            (top, height, top * stride + BAND - (height - 1), columns + height - 1)
        })
    }
}

/// One head's view of one text.
struct Head<'a> {
    attention: &'a Attention,
    qkv: &'a [f32],
    /// The head's first column among the queries.
    offset: usize,
}

const QUERY: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;

impl Head<'_> {
    fn size(&self) -> usize {
        self.attention.width / self.attention.heads
    }

    fn stride(&self) -> usize {
        3 * self.attention.width
    }

    fn start(&self, part: usize, token: usize) -> usize {
        token * self.stride() + part * self.attention.width + self.offset
    }

    fn part(&self, part: usize, top: usize, rows: usize) -> Matrix<'_> {
        Matrix::strided(&self.qkv[self.start(part, top)..], [rows, self.size()], self.stride())
    }

    /// The distances from `-back` on, of the table that queries or keys are multiplied with.
    fn distances<'p>(&self, positions: &'p Positions, part: usize, back: usize, count: usize) -> Matrix<'p> {
        let table = if part == QUERY { &positions.keys } else { &positions.queries };
        let stride = 2 * positions.reach + 1;
        Matrix::strided(&table[self.offset * stride + positions.reach - back..], [self.size(), count], stride)
    }

    fn add_positions(&self, positions: &Positions, part: usize, scores: &mut Scores) {
        let skew = scores.stride() + 1;
        for (top, height, start, count) in scores.bands() {
            let table = self.distances(positions, part, top + height - 1, count);
            self.part(part, top, height).add_product(table, self.attention.scale, &mut scores.data[start..], skew);
        }
    }

    /// The reverse of [`add_positions`](Self::add_positions). The margins of `scores` must be zero.
    fn add_position_gradient(&self, positions: &Positions, part: usize, scores: &Scores, gradient: &mut [f32]) {
        for (top, height, start, count) in scores.bands() {
            let table = self.distances(positions, part, top + height - 1, count);
            let skewed = Matrix::strided(&scores.data[start..], [height, count], scores.stride() + 1);
            skewed.add_product(table.t(), self.attention.scale, &mut gradient[self.start(part, top)..], self.stride());
        }
    }
}

/// The attention weights of one text, which the backward pass needs.
pub struct Weights(Vec<Scores>);

impl Attention {
    fn heads<'a>(&'a self, qkv: &'a [f32]) -> impl Iterator<Item = Head<'a>> {
        (0..self.width).step_by(self.width / self.heads).map(move |offset| Head { attention: self, qkv, offset })
    }

    /// Adds the context of the first tokens to `out`: as many as it has rows.
    pub fn forward(&self, qkv: &[f32], out: &mut [f32], keep_weights: bool) -> Weights {
        let (tokens, queries) = (qkv.len() / (3 * self.width), out.len() / self.width);
        let weights = self.heads(qkv).filter_map(|head| {
            let mut scores = Scores::zeros(queries, tokens);
            scores.add_product(head.part(QUERY, 0, queries), head.part(KEY, 0, tokens).t(), self.scale);
            if let Some(positions) = &self.positions {
                let mut by_key = Scores::zeros(tokens, queries);
                head.add_positions(positions, QUERY, &mut scores);
                head.add_positions(positions, KEY, &mut by_key);
                scores.add_transposed(&by_key);
            }
            scores.rows_mut().for_each(softmax);
            scores.matrix().add_product(head.part(VALUE, 0, tokens), 1.0, &mut out[head.offset..], self.width);
            keep_weights.then_some(scores)
        });
        Weights(weights.collect())
    }

    /// Adds the gradient of `qkv` to `gradient`. The position tables are constants.
    pub fn backward(&self, qkv: &[f32], weights: &Weights, upstream: &[f32], gradient: &mut [f32]) {
        for (head, weights) in self.heads(qkv).zip(&weights.0) {
            let (queries, tokens, stride) = (weights.rows, weights.columns, head.stride());
            let upstream = Matrix::strided(&upstream[head.offset..], [queries, head.size()], self.width);
            weights.matrix().t().add_product(upstream, 1.0, &mut gradient[head.start(VALUE, 0)..], stride);

            let mut scores = Scores::zeros(queries, tokens);
            scores.add_product(upstream, head.part(VALUE, 0, tokens).t(), 1.0);
            for (row, weights) in scores.rows_mut().zip(weights.data.chunks(weights.stride())) {
                softmax_backward(row, &weights[BAND..][..tokens]);
            }
            let (keys, asked) = (head.part(KEY, 0, tokens), head.part(QUERY, 0, queries));
            scores.matrix().add_product(keys, self.scale, &mut gradient[head.start(QUERY, 0)..], stride);
            scores.matrix().t().add_product(asked, self.scale, &mut gradient[head.start(KEY, 0)..], stride);
            if let Some(positions) = &self.positions {
                let mut by_key = Scores::zeros(tokens, queries);
                by_key.add_transposed(&scores);
                head.add_position_gradient(positions, QUERY, &scores, gradient);
                head.add_position_gradient(positions, KEY, &by_key, gradient);
            }
        }
    }
}

fn softmax(row: &mut [f32]) {
    Softmax::new_mut(row).dispatch();
    // Weights this small change nothing, and products of them are subnormal, which is slow.
    row.iter_mut().for_each(|weight| *weight = if *weight < 1e-12 { 0.0 } else { *weight });
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn softmax_backward(upstream: &mut [f32], weights: &[f32]) {
    let mean = dot(upstream, weights);
    upstream.iter_mut().zip(weights).for_each(|(g, weight)| *g = (*g - mean) * weight);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_gradient, noise};

    const WIDTH: usize = 16;
    const BUCKETS: usize = 21;

    fn bucket(distance: isize) -> usize {
        (distance.clamp(-10, 10) + 10) as usize
    }

    /// The formula, term by term.
    fn plain(qkv: &[f32], queries: usize, keys_at: &[f32], queries_at: &[f32]) -> Vec<f32> {
        let rows: Vec<_> = qkv.chunks(3 * WIDTH).collect();
        let context = |i: usize, column: usize| {
            let score = |j: usize| {
                let at = bucket(i as isize - j as isize);
                let term = |c: usize| {
                    let (q, k) = (rows[i][c], rows[j][WIDTH + c]);
                    q * k + q * keys_at[c * BUCKETS + at] + k * queries_at[c * BUCKETS + at]
                };
                (0.3 * (column / 8 * 8..column / 8 * 8 + 8).map(term).sum::<f32>()).exp()
            };
            let total: f32 = (0..rows.len()).map(score).sum();
            (0..rows.len()).map(|j| score(j) / total * rows[j][2 * WIDTH + column]).sum::<f32>()
        };
        (0..queries * WIDTH).map(|index| context(index / WIDTH, index % WIDTH)).collect()
    }

    #[test]
    fn banded_attention_is_the_plain_formula_forward_and_backward() {
        let (keys_at, queries_at) = (noise(WIDTH * BUCKETS, 1), noise(WIDTH * BUCKETS, 2));
        let positions = Some(Positions::new(&keys_at, &queries_at, WIDTH, 52, bucket));
        let attention = Attention { width: WIDTH, heads: 2, scale: 0.3, positions };
        for (tokens, queries) in [(1, 1), (7, 7), (53, 53), (53, 1)] {
            let (qkv, upstream) = (noise(tokens * 3 * WIDTH, 3), noise(queries * WIDTH, 4));
            let forward = |qkv: &[f32]| {
                let mut out = vec![0.0; queries * WIDTH];
                (attention.forward(qkv, &mut out, true), out)
            };
            let (weights, out) = forward(&qkv);
            let expected = plain(&qkv, queries, &keys_at, &queries_at);
            assert!(out.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{tokens} tokens");

            let mut gradient = vec![0.0; qkv.len()];
            attention.backward(&qkv, &weights, &upstream, &mut gradient);
            assert_gradient(&qkv, &upstream, &gradient, |qkv| forward(qkv).1);
        }
    }
}
