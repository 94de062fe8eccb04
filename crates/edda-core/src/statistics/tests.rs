use itertools::{Itertools, iproduct};
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use serde::Deserialize;

use super::*;
use crate::{Label, Probabilities};

const ROWS: usize = 3000;
const DRAWS: usize = 2000;

#[derive(Deserialize)]
struct Reference {
    predicted: Vec<[f32; 3]>,
    truth: Vec<u8>,
    shares: [f64; 3],
    accuracy: f64,
    f1: [f64; 3],
    kappa: f64,
    alpha: f64,
}

#[test]
fn figures_agree_with_ppi_python_scikit_learn_and_krippendorff() {
    for case in serde_json::from_str::<Vec<Reference>>(include_str!("reference.json")).unwrap() {
        let predicted =
            case.predicted.iter().map(|p| Probabilities { favor: p[0], against: p[1], neutral: p[2], addressed: None });
        let truth = case.truth.iter().map(|at| Stance::from_repr(*at).unwrap()).collect_vec();
        let mut tally = Tally::default();
        for (row, p) in predicted.clone().enumerate() {
            let labelled = |stance: &Stance| Standing::Labelled { label: (*stance).into(), chance: 0.2 };
            tally.add(p, 1.0, truth.get(row).map_or(Standing::Covered, labelled));
        }
        let agreement = Agreement::new(truth.into_iter().zip(predicted.map(Probabilities::stance)));
        let is = |figure: Option<Estimate>, expected: f64| (figure.unwrap().estimate - expected).abs() < 1e-9;
        assert!(
            is(agreement.accuracy, case.accuracy) && is(agreement.kappa, case.kappa) && is(agreement.alpha, case.alpha)
        );
        for (class, share) in tally.shares().to_array().into_iter().enumerate() {
            assert!((tally.powered(class).0 - case.shares[class]).abs() < 1e-6);
            // ppi-python's three shares need not sum to one.
            assert!(
                (share.estimate - case.shares[class]).abs() <= (case.shares.iter().sum::<f64>() - 1.0).abs() + 1e-6
            );
            assert!(is(agreement.f1.to_array()[class], case.f1[class]));
        }
    }
}

type Population = Vec<(Label, Probabilities, f64)>;

/// The classifier is right 85% of the time, and two in three of its mistakes say "favor" if they can.
/// Heavier rows are more often in favor.
fn population(shares: [f64; 4], weighted: bool, random: &mut ChaCha8Rng) -> Population {
    let row = |_| {
        let class = *[0, 1, 2, 3].choose_weighted(random, |at| shares[*at]).unwrap();
        let others = (0..4).filter(|at| *at != class && shares[*at] > 0.0).collect_vec();
        let wrong = *others.choose_weighted(random, |at| if *at == 0 { 2 } else { 1 }).unwrap();
        let mut p = [0.0; 4];
        p[if random.random_bool(0.85) { class } else { wrong }] = 1.0;
        let weight =
            if weighted { random.random_range(-1.2..1.2_f64).exp() * if class == 0 { 1.5 } else { 1.0 } } else { 1.0 };
        (
            Label::from_repr(class as u8).unwrap(),
            Probabilities::normalised([p[0], p[1], p[2] + p[3]], Some(1.0 - p[3])),
            weight,
        )
    };
    (0..ROWS).map(row).collect()
}

fn draw(rows: &mut Population, size: usize, of: Denominator, random: &mut ChaCha8Rng) -> Tally {
    (0..size).for_each(|at| rows.swap(at, random.random_range(at..ROWS)));
    let (mut tally, chance) = (Tally::new(of), size as f64 / ROWS as f64);
    for (at, (label, p, weight)) in rows.iter().enumerate() {
        tally.add(
            *p,
            *weight,
            if at < size { Standing::Labelled { label: *label, chance } } else { Standing::Covered },
        );
    }
    tally
}

fn truth(rows: &Population, of: Denominator) -> [f64; 3] {
    let counted = || rows.iter().filter(|row| of == Denominator::All || row.0 != Label::Unrelated);
    let total: f64 = counted().map(|row| row.2).sum();
    Stance::ALL.map(|stance| counted().filter(|row| row.0.stance() == stance).map(|row| row.2).sum::<f64>() / total)
}

#[test]
fn intervals_hold_the_true_share_with_few_labels_a_rare_stance_and_unequal_weights() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let kinds = [
        ([0.3, 0.5, 0.2, 0.0], Denominator::All),
        ([0.03, 0.77, 0.2, 0.0], Denominator::All),
        ([0.57, 0.4, 0.03, 0.0], Denominator::All),
        ([0.2, 0.35, 0.1, 0.35], Denominator::Addressed),
    ];
    for ((shares, of), weighted, size) in iproduct!(kinds, [false, true], [50, 150, 500]) {
        let mut rows = population(shares, weighted, &mut random);
        let (truth, mut held) = (truth(&rows, of), [0; 3]);
        for _ in 0..DRAWS {
            let found = draw(&mut rows, size, of, &mut random).shares().to_array();
            assert!((found.iter().map(|share| share.estimate).sum::<f64>() - 1.0).abs() < 1e-9);
            for (class, Estimate { estimate, low, high }) in found.into_iter().enumerate() {
                assert!([0.0, low, estimate + 1e-12, high + 2e-12, 1.0 + 3e-12].is_sorted());
                held[class] += usize::from((low..=high).contains(&truth[class]));
            }
        }
        println!("{shares:?}, weighted: {weighted}, {size} labels: {held:?} of {DRAWS}");
        assert!(held.iter().all(|held| 100 * held >= 93 * DRAWS));
    }
}

#[test]
fn a_classifier_that_is_85_percent_right_narrows_the_interval_by_a_fifth() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut rows = population([0.3, 0.5, 0.2, 0.0], false, &mut random);
    let (mut ours, mut own) = (0.0, 0.0);
    for _ in 0..DRAWS {
        ours += draw(&mut rows, 150, Denominator::All, &mut random)
            .shares()
            .to_array()
            .map(|it| it.high - it.low)
            .iter()
            .sum::<f64>();
        let in_sample = truth(&rows[..150].to_vec(), Denominator::All);
        own += in_sample.map(|share| 2.0 * 1.96 * (share * (1.0 - share) / 150.0).sqrt()).iter().sum::<f64>();
    }
    println!("width against the sample's own: {:.2}", ours / own);
    assert!(ours <= 0.8 * own);
}

#[test]
fn the_labels_that_a_margin_is_said_to_need_come_near_it() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut rows = population([0.3, 0.5, 0.2, 0.0], false, &mut random);
    let mut margin = |size| draw(&mut rows, size, Denominator::All, &mut random).shares().favor.margin();
    let needed = labels_for(0.03, margin(150), 150, ROWS as u32);
    assert!((0.022..0.034).contains(&margin(needed as usize)), "{needed}");
}

#[test]
fn a_census_is_exact_and_rows_that_no_label_speaks_for_could_be_anything() {
    let (mut tally, said) = (Tally::default(), Probabilities::certain(Stance::Favor));
    tally.add(said, 1.0, Standing::Labelled { label: Label::Against, chance: 1.0 });
    assert_eq!(tally.shares().against, Estimate { estimate: 1.0, low: 1.0, high: 1.0 });
    tally.add(said, 1.0, Standing::Uncovered);
    assert_eq!(tally.shares().against, Estimate { estimate: 0.5, low: 0.5, high: 1.0 });
}
