//! Which rows the next round of generation starts from. A plan depends only on the seeds and on
//! what has been generated so far, which is what lets a stopped run go on.

use std::collections::HashMap;

use edda_core::generated::Generated;
use edda_core::{Pair, Stance, words};
use itertools::{Itertools, iproduct};
use rand::prelude::*;

/// A row that generation can start from.
#[derive(Debug, Clone)]
pub struct Seed {
    /// Its number among the analyst's rows, from 1.
    pub row: u32,
    pub pair: Pair,
    pub stance: Stance,
    /// Whether a person gave the stance, and not the classifier.
    pub labelled: bool,
}

/// Chooses `count` seeds so that each aimed-at target gets two parts favor, two against and one
/// neutral. Where no row takes a stance, the seed has no text, and its reason will be invented.
pub fn next_seeds(
    seeds: &[Seed],
    aim: &[String],
    earlier: &[Generated],
    count: usize,
    random: &mut impl Rng,
) -> Vec<Seed> {
    let targets = if aim.is_empty() { vec![None] } else { aim.iter().map(Some).collect() };
    let fits = |target: Option<&String>, pair: &Pair| target.is_none_or(|target| *target == pair.target);
    let cells = iproduct!(targets, Stance::ALL).map(|(target, stance)| {
        let tried = earlier.iter().filter(|row| fits(target, &row.pair) && row.stance == stance);
        // A dropped text counts a little, so that a stance which the LLM cannot write does not take every turn.
        (target, stance, tried.map(|row| if row.dropped.is_none() { 3 } else { 1 }).sum::<usize>())
    });
    let mut cells = cells.collect_vec();
    let mut uses: HashMap<u32, usize> = earlier.iter().counts_by(|row| row.source_row);
    let mut shuffled = seeds.iter().collect_vec();
    shuffled.shuffle(random);
    // The classifier's guess is safest on a text that names the target.
    shuffled.sort_by_cached_key(|seed| !seed.labelled && !words::mentions(&seed.pair.text, &seed.pair.target));

    let chosen = (0..count).filter_map(|_| {
        let (target, stance, filled) = cells
            .iter_mut()
            .min_by_key(|(_, stance, filled)| (filled + 3) * (1 + usize::from(*stance == Stance::Neutral)))?;
        *filled += 6;
        let about = shuffled.iter().filter(|seed| fits(*target, &seed.pair));
        let least_used = about
            .filter(|seed| seed.stance == *stance)
            .min_by_key(|seed| (uses.get(&seed.row).copied(), !seed.labelled));
        let seed = least_used.map(|seed| (*seed).clone()).or_else(|| {
            let target = target.or(shuffled.choose(random).map(|seed| &seed.pair.target))?;
            Some(Seed { row: 0, pair: Pair::new("", target), stance: *stance, labelled: false })
        })?;
        *uses.entry(seed.row).or_default() += 2;
        Some(seed)
    });
    chosen.collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;

    use super::*;

    #[test]
    fn stances_are_balanced_even_when_every_row_takes_the_same_side() {
        let seed = |row| Seed { row, pair: Pair::new("Yes please", "tax"), stance: Stance::Favor, labelled: row == 7 };
        let chosen =
            next_seeds(&(1..=9).map(seed).collect_vec(), &["tax".into()], &[], 10, &mut ChaCha8Rng::seed_from_u64(0));
        let counts = chosen.iter().counts_by(|seed| seed.stance);
        assert_eq!(Stance::ALL.map(|stance| counts[&stance]), [4, 4, 2]);
        assert!(chosen.iter().all(|seed| (seed.stance == Stance::Favor) != seed.pair.text.is_empty()));
        assert_eq!(chosen[0].row, 7);
        assert_eq!(chosen.iter().map(|seed| seed.row).filter(|row| *row > 0).unique().count(), 4);
    }
}
