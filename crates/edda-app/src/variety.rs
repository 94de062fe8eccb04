//! Generated texts beside real ones: how varied each are, and where they lie on a map.

use edda_augment::diversity::{self, Diversity, Embedded};
use edda_core::{Progress, Result, seed_from, words};
use edda_models::Kind;
use edda_ren::Embedder;
use itertools::{Itertools, izip};
use serde::Serialize;
use specta::Type;

use crate::Edda;
use crate::reasons::EMBEDDER;

#[derive(Debug, Serialize, Type)]
pub struct Variety {
    /// `None` with fewer than two texts.
    pub generated: Option<Diversity>,
    pub real: Option<Diversity>,
    pub map: Vec<Point>,
}

#[derive(Debug, Serialize, Type)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    pub generated: bool,
    /// The text's first words.
    pub start: String,
}

impl Edda {
    /// Takes at most `limit` distinct texts of each kind. Similarity to real texts is measured on
    /// the `unseen` ones, if there are any.
    pub(crate) fn variety<'a>(&self, kinds: [&[&'a str]; 3], limit: usize, progress: &Progress) -> Result<Variety> {
        let embedder = Embedder::load(&self.shelf.find(EMBEDDER, Kind::Embedder)?.folder)?;
        let kinds = kinds.map(|texts| {
            texts.iter().copied().unique().k_smallest_by_key(limit, |text| seed_from(0, text)).collect_vec()
        });
        progress.begin("Comparing the texts", kinds.iter().map(Vec::len).sum());
        let [generated, real, unseen] = kinds.map(|texts| -> Result<Vec<Embedded<'a>>> {
            let vectors = embedder.embed_all(&texts, progress)?;
            Ok(izip!(texts, vectors).map(|(text, vector)| Embedded { text, vector }).collect())
        });
        let (generated, real, unseen) = (generated?, real?, unseen?);
        let reference = if unseen.is_empty() { &real } else { &unseen };
        let shown = real.iter().chain(&generated).collect_vec();
        let map = izip!(0.., &shown, diversity::map(&shown)).map(|(at, point, [x, y])| Point {
            x,
            y,
            generated: at >= real.len(),
            start: words::first(point.text, 25).into(),
        });
        Ok(Variety {
            generated: diversity::measure(&generated, reference),
            real: diversity::measure(&real, reference),
            map: map.collect(),
        })
    }
}
