//! Sharing rows among the cores. Each core takes a pack through the whole network on its own, so
//! no core ever waits for another inside a layer.

use std::cmp::Reverse;

use candle_core::Device;

/// A GPU is one worker, which takes this many tokens at once.
const GPU_TOKENS: usize = 2048;

/// How many packs a device works on at once, of `cores` that may be used, and how many tokens each
/// has, of `budget` for a core.
pub fn shape(device: &Device, cores: usize, budget: usize) -> (usize, usize) {
    if device.is_cpu() { (cores, budget) } else { (1, GPU_TOKENS) }
}

/// Deals rows, by index, into packs of about `budget` tokens at most: a whole number of packs for
/// each worker, as even as can be.
pub fn deal(lengths: &[usize], (workers, budget): (usize, usize)) -> Vec<Vec<usize>> {
    let count = lengths.iter().sum::<usize>().div_ceil(budget).next_multiple_of(workers);
    let mut packs = vec![Vec::new(); count.min(lengths.len())];
    let mut lightest: std::collections::BinaryHeap<_> = (0..packs.len()).map(|pack| Reverse((0, pack))).collect();
    let mut rows: Vec<_> = (0..lengths.len()).collect();
    rows.sort_by_key(|row| Reverse(lengths[*row]));
    for row in rows {
        if let Some(mut top) = lightest.peek_mut() {
            let Reverse((load, pack)) = &mut *top;
            *load += lengths[row];
            packs[*pack].push(row);
        }
    }
    packs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_dealt_once_into_even_packs() {
        let lengths: Vec<usize> = (0..500).map(|row| 20 + row * 37 % 150).collect();
        let packs = deal(&lengths, (2, 600));
        let mut rows = packs.concat();
        rows.sort();
        assert_eq!(rows, (0..500).collect::<Vec<_>>());
        assert!(packs.iter().all(|pack| pack.iter().map(|row| lengths[*row]).sum::<usize>() <= 640));
        assert!(deal(&[], (2, 600)).is_empty());
    }
}
