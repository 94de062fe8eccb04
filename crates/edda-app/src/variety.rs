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

/// Real texts, embedded once for all the generated ones that are set beside them.
pub(crate) struct Yardstick<'a> {
    embedder: Embedder,
    limit: usize,
    real: Vec<Embedded<'a>>,
    unseen: Vec<Embedded<'a>>,
}

impl<'a> Yardstick<'a> {
    /// Takes at most `limit` distinct texts of each kind. Similarity to real texts is measured on
    /// the `unseen` ones, if there are any.
    pub fn new(edda: &Edda, real: &[&'a str], unseen: &[&'a str], limit: usize, progress: &Progress) -> Result<Self> {
        let embedder = Embedder::load(&edda.shelf.find(EMBEDDER, Kind::Embedder)?.folder)?;
        let (real, unseen) = (draw(real, limit), draw(unseen, limit));
        progress.begin("Reading the real texts", real.len() + unseen.len());
        let (real, unseen) = (embed(&embedder, real, progress)?, embed(&embedder, unseen, progress)?);
        Ok(Self { embedder, limit, real, unseen })
    }

    pub fn variety(&self, generated: &[&str], progress: &Progress) -> Result<Variety> {
        let (Self { real, unseen, .. }, generated) = (self, draw(generated, self.limit));
        progress.begin("Comparing the texts", generated.len());
        let generated = embed(&self.embedder, generated, progress)?;
        let reference = if unseen.is_empty() { real } else { unseen };
        let shown = real.iter().chain(&generated).collect_vec();
        let map = izip!(0.., &shown, diversity::map(&shown)).map(|(at, point, [x, y])| Point {
            x,
            y,
            generated: at >= real.len(),
            start: words::first(point.text, 25).into(),
        });
        Ok(Variety {
            generated: diversity::measure(&generated, reference),
            real: diversity::measure(real, reference),
            map: map.collect(),
        })
    }
}

fn draw<'a>(texts: &[&'a str], limit: usize) -> Vec<&'a str> {
    texts.iter().copied().unique().k_smallest_by_key(limit, |text| seed_from(0, text)).collect()
}

fn embed<'a>(embedder: &Embedder, texts: Vec<&'a str>, progress: &Progress) -> Result<Vec<Embedded<'a>>> {
    let vectors = embedder.embed_all(&texts, progress)?;
    Ok(izip!(texts, vectors).map(|(text, vector)| Embedded { text, vector }).collect())
}
