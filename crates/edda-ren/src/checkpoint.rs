//! What training leaves: the tensors that differ from the backbone, as one safetensors file.

use std::collections::{BTreeMap, HashMap};

use candle_core::{DType, Device, Tensor};
use edda_core::{OrFixable, Result, fixable};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use crate::backbone::{Backbone, to_f32};

const CARD_KEY: &str = "edda";
/// Begins the names of the tensors of an encoder that reads only rationales.
pub(crate) const SECOND_ENCODER: &str = "rationale.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// The name of the backbone among the user's models, and the hash of its weights.
    pub backbone: String,
    pub backbone_hash: String,
    /// The sentence that the target is put into, at `{target}`.
    pub hypothesis: String,
    /// The data, seed and settings that it was trained with.
    pub origin: serde_json::Value,
}

impl Card {
    /// Reads no more of a checkpoint than its header.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes).or_fixable(broken)?;
        let card = header.metadata().as_ref().and_then(|entries| entries.get(CARD_KEY));
        serde_json::from_str(card.ok_or("it has no model card").or_fixable(broken)?).or_fixable(broken)
    }
}

fn broken(cause: &dyn std::fmt::Display) -> String {
    format!("This is not a classifier that Edda trained ({cause}). Export or train it again.")
}

#[derive(Clone)]
pub struct Checkpoint {
    pub card: Card,
    pub(crate) tensors: BTreeMap<String, Tensor>,
}

impl Checkpoint {
    /// The place to start from when training on a published backbone.
    pub fn untrained(backbone: String, backbone_hash: String) -> Self {
        let hypothesis = "The author of this text is in favor of {target}.".into();
        Self { card: Card { backbone, backbone_hash, hypothesis, origin: ().into() }, tensors: BTreeMap::new() }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let card = Card::read(bytes)?;
        let stored = candle_core::safetensors::load_buffer(bytes, &Device::Cpu).or_fixable(broken)?;
        let tensors = stored.into_iter().map(|(name, tensor)| Ok((name, to_f32(&tensor)?)));
        Ok(Self { card, tensors: tensors.collect::<Result<_>>()? })
    }

    /// Adapters and head are stored in f16. The backbone's own tensors stay f32, because
    /// fine-tuning moves them by less than f16 can tell.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let stored = self.tensors.iter().map(|(name, tensor)| {
            let dtype = if is_added(name) { DType::F16 } else { DType::F32 };
            Ok((name, tensor.to_dtype(dtype)?))
        });
        let card = HashMap::from([(CARD_KEY.to_string(), serde_json::to_string(&self.card)?)]);
        Ok(safetensors::serialize(stored.collect::<Result<Vec<_>>>()?, Some(card))?)
    }

    /// A weighted mean with an earlier state of the same training.
    pub(crate) fn moved_toward(mut self, earlier: &Self, share: f32) -> Result<Self> {
        for (tensor, earlier) in self.tensors.values_mut().zip(earlier.tensors.values()) {
            *tensor = (&*tensor + ((earlier - &*tensor)? * f64::from(share))?)?;
        }
        Ok(self)
    }

    /// Whether REN's attention was trained.
    pub fn reads_rationales(&self) -> bool {
        self.tensors.contains_key("ren.query")
    }
}

pub(crate) fn is_head(name: &str) -> bool {
    ["pooler.", "ren."].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a tensor is an adapter or part of the head, and so not the encoder's own.
pub(crate) fn is_added(name: &str) -> bool {
    is_head(name) || name.ends_with(".down") || name.ends_with(".up")
}

/// A checkpoint laid over its backbone.
#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub backbone: &'a Backbone,
    pub learned: &'a BTreeMap<String, Tensor>,
}

impl Weights<'_> {
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let found = match self.learned.get(name) {
            Some(tensor) => Some(tensor.to_device(&self.backbone.device)?),
            None => self.backbone.tensor(name)?,
        };
        found.filter(|tensor| tensor.dims() == shape).ok_or_else(|| {
            let folder = self.backbone.folder.display();
            fixable!("The model in {folder} has no tensor {name} of shape {shape:?}. Fetch, add or train it again.")
        })
    }
}
