//! How varied texts are: the paper's table 5, and its figure 3.

use edda_core::words;
use itertools::Itertools;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use serde::Serialize;
use specta::Type;

/// Each figure is a mean over this many random pairs: the paper's 300, ten times.
const PAIRS: usize = 3000;
/// Of a long text, no more words than these are compared.
const MOST_WORDS: usize = 256;

/// A text, and its sentence embedding as a unit vector.
pub struct Embedded<'a> {
    pub text: &'a str,
    pub vector: Vec<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Diversity {
    /// The cosine between two of the texts. Lower is more varied.
    pub similarity: f64,
    /// The cosine between one of them and a real text.
    pub similarity_to_real: f64,
    /// The F1 of ROUGE-L between two of them. Lower is more varied.
    pub rouge: f64,
    /// The edit distance in characters between two of them. It grows with their length too.
    pub levenshtein: f64,
}

/// `None` unless there are two texts and a real one.
pub fn measure(texts: &[Embedded], real: &[Embedded]) -> Option<Diversity> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let draws = (0..PAIRS).map(|_| Some((texts.sample(&mut random, 2).collect_tuple()?, real.choose(&mut random)?)));
    let draws: Vec<((&Embedded, &Embedded), &Embedded)> = draws.collect::<Option<_>>()?;
    let mean = |figure: fn(&Embedded, &Embedded, &Embedded) -> f64| {
        draws.iter().map(|((a, b), real)| figure(a, b, real)).sum::<f64>() / PAIRS as f64
    };
    Some(Diversity {
        similarity: mean(|a, b, _| cosine(a, b).into()),
        similarity_to_real: mean(|a, _, real| cosine(a, real).into()),
        rouge: mean(|a, b, _| rouge_l(a.start(), b.start())),
        levenshtein: mean(|a, b, _| strsim::levenshtein(a.start(), b.start()) as f64),
    })
}

impl Embedded<'_> {
    fn start(&self) -> &str {
        words::first(self.text, MOST_WORDS)
    }
}

fn cosine(a: &Embedded, b: &Embedded) -> f32 {
    edda_core::clusters::dot(&a.vector, &b.vector)
}

/// Twice the longest common subsequence of words, over the words of both.
fn rouge_l(a: &str, b: &str) -> f64 {
    let (a, b) = (words::split(a), words::split(b));
    let mut longest = vec![0_u32; b.len() + 1];
    for word in &a {
        let mut diagonal = 0;
        for (at, other) in b.iter().enumerate() {
            let length = if word == other { diagonal + 1 } else { longest[at].max(longest[at + 1]) };
            diagonal = std::mem::replace(&mut longest[at + 1], length);
        }
    }
    2.0 * f64::from(longest[b.len()]) / (a.len() + b.len()).max(1) as f64
}

/// A place on the plane for each text, by t-SNE.
pub fn map(texts: &[&Embedded]) -> Vec<[f32; 2]> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut places = (0..2 * texts.len()).map(|_| random.random_range(-1e-4..1e-4_f32)).collect_vec();
    // With fewer, a text has too few neighbours to be placed by.
    if texts.len() >= 7 {
        places = bhtsne::tSNE::<f32, _, 2>::new(texts)
            .perplexity(((texts.len() - 1) / 3).min(30) as f32)
            .learning_rate((texts.len() as f32 / 48.0).max(2.0))
            .epochs(750)
            .initial_embedding(places)
            .barnes_hut(0.5, |a, b| (2.0 - 2.0 * cosine(a, b)).max(0.0).sqrt())
            .embedding();
    }
    places.as_chunks().0.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str, angle: f32) -> Embedded<'_> {
        Embedded { text, vector: vec![angle.cos(), angle.sin()] }
    }

    #[test]
    fn the_figures_match_a_case_worked_by_hand() {
        let third = std::f32::consts::FRAC_PI_3;
        let texts = [at("the bus is late", third), at("the red bus is never late", -third)];
        let found = measure(&texts, &[at("", 0.0)]).unwrap();
        let figures = [found.similarity, found.similarity_to_real, found.rouge, found.levenshtein];
        assert!(
            figures.iter().zip([-0.5, 0.5, 0.8, 10.0]).all(|(found, expected)| (found - expected).abs() < 1e-5),
            "{found:?}"
        );
        assert_eq!(measure(&texts[..1], &texts), None);
    }

    #[test]
    fn the_map_keeps_like_texts_together() {
        let texts = (0..40).map(|number| at("", (number % 2) as f32 * 2.0 + (number / 4) as f32 * 0.01)).collect_vec();
        let places = map(&texts.iter().collect_vec());
        let gap = |a: usize, b: usize| (places[a][0] - places[b][0]).hypot(places[a][1] - places[b][1]);
        for one in 0..40 {
            let nearest = (0..40).filter(|other| *other != one).min_by(|a, b| gap(one, *a).total_cmp(&gap(one, *b)));
            assert_eq!(nearest.unwrap() % 2, one % 2);
        }
        assert!(map(&[&texts[0]; 9]).as_flattened().iter().all(|value| value.is_finite()));
    }
}
