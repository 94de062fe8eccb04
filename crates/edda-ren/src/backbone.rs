//! A published encoder on disk, with its tensors under one set of names whatever its family.

use std::path::{Path, PathBuf};

use candle_core::safetensors::{Load, MmapedSafetensors};
use candle_core::{DType, Device, Tensor};
use edda_core::{OrFixable, Result, fixable};

use crate::config::{Config, Family};

pub struct Backbone {
    pub(crate) folder: PathBuf,
    pub(crate) config: Config,
    pub(crate) device: Device,
    file: MmapedSafetensors,
}

impl Backbone {
    pub fn open(folder: &Path) -> Result<Self> {
        let (config, path) = (Config::read(folder)?, folder.join("model.safetensors"));
        #[allow(unsafe_code)]
        // SAFETY: the mapping is only read, and Edda replaces model files by renaming, never in place.
        let file = unsafe { MmapedSafetensors::new(&path) }.or_fixable(|cause| {
            format!("{} is damaged ({cause}). Remove the model, then fetch or add it again.", path.display())
        })?;
        Ok(Self { folder: folder.into(), config, device: crate::device::chosen(), file })
    }

    /// The name and shape of each tensor but the word embeddings and the pooler.
    pub(crate) fn tensors(&self) -> Vec<(String, Vec<usize>)> {
        let Config { hidden_size: width, intermediate_size: wide, .. } = self.config;
        let mut modules = vec![("embeddings.norm".to_string(), vec![width])];
        let mut tensors = Vec::new();
        if self.config.model_type == Family::Deberta {
            tensors.push(("relative.weight".into(), vec![self.config.buckets(), width]));
            modules.push(("relative.norm".into(), vec![width]));
        } else {
            tensors.push(("positions.weight".into(), vec![self.config.max_position_embeddings, width]));
            tensors.push(("types.weight".into(), vec![self.config.type_vocab_size, width]));
        }
        for layer in 0..self.config.num_hidden_layers {
            let parts = [
                ("qkv", vec![3 * width, width]),
                ("mix", vec![width, width]),
                ("mix_norm", vec![width]),
                ("widen", vec![wide, width]),
                ("narrow", vec![width, wide]),
                ("narrow_norm", vec![width]),
            ];
            modules.extend(parts.map(|(part, shape)| (format!("layer.{layer}.{part}"), shape)));
        }
        for (module, shape) in modules {
            tensors.push((format!("{module}.bias"), vec![shape[0]]));
            tensors.push((format!("{module}.weight"), shape));
        }
        tensors
    }

    /// A tensor in f32, or `None` if the file has no such thing.
    pub(crate) fn tensor(&self, name: &str) -> Result<Option<Tensor>> {
        let (module, leaf) = name.rsplit_once('.').unwrap_or_default();
        let parts = self.published_names(module).into_iter().map(|module| self.view(&module, leaf));
        let Some(views) = parts.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let parts = views.iter().map(|view| view.load(&Device::Cpu)).collect::<Result<Vec<_>, _>>()?;
        Ok(Some(to_f32(&Tensor::cat(&parts, 0)?)?.to_device(&self.device)?))
    }

    /// The embeddings of these tokens. The table stays on disk: it is half of DeBERTa, and is never trained.
    pub(crate) fn words(&self, ids: &[u32]) -> Result<Tensor> {
        let damaged = || {
            fixable!(
                "The tokenizer and weights in {} do not match. Fetch or add the model again.",
                self.folder.display()
            )
        };
        let table = self.view("embeddings.word_embeddings", "weight").ok_or_else(damaged)?;
        let dtype = DType::try_from(table.dtype())?;
        let size = self.config.hidden_size * dtype.size_in_bytes();
        let mut bytes = Vec::with_capacity(ids.len() * size);
        for start in ids.iter().map(|id| *id as usize * size) {
            bytes.extend_from_slice(table.data().get(start..start + size).ok_or_else(damaged)?);
        }
        let rows = Tensor::from_raw_buffer(&bytes, dtype, &[ids.len(), self.config.hidden_size], &Device::Cpu)?;
        Ok(to_f32(&rows)?.to_device(&self.device)?)
    }

    /// The published modules that make up one of ours.
    fn published_names(&self, module: &str) -> Vec<String> {
        let family = self.config.model_type;
        let (layer, part) = module.strip_prefix("layer.").and_then(|rest| rest.split_once('.')).unwrap_or(("", module));
        let names: &[&str] = match part {
            "embeddings.norm" => &["embeddings.LayerNorm"],
            "positions" => &["embeddings.position_embeddings"],
            "types" => &["embeddings.token_type_embeddings"],
            "relative" => &["encoder.rel_embeddings"],
            "relative.norm" => &["encoder.LayerNorm"],
            "qkv" if family == Family::Deberta => {
                &["attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj"]
            }
            "qkv" => &["attention.self.query", "attention.self.key", "attention.self.value"],
            "mix" => &["attention.output.dense"],
            "mix_norm" => &["attention.output.LayerNorm"],
            "widen" => &["intermediate.dense"],
            "narrow" => &["output.dense"],
            "narrow_norm" => &["output.LayerNorm"],
            "pooler" if family == Family::Roberta => &["classifier.dense"],
            "pooler" => &["pooler.dense"],
            "classifier" if family == Family::Roberta => &["classifier.out_proj"],
            _ => &[part],
        };
        let prefix = if layer.is_empty() { String::new() } else { format!("encoder.layer.{layer}.") };
        names.iter().map(|name| format!("{prefix}{name}")).collect()
    }

    fn view(&self, module: &str, leaf: &str) -> Option<safetensors::tensor::TensorView<'_>> {
        let old_leaf = if leaf == "weight" { "gamma" } else { "beta" };
        let prefixes = ["", "deberta.", "bert.", "roberta."];
        let mut names =
            prefixes.iter().flat_map(|prefix| [leaf, old_leaf].map(|leaf| format!("{prefix}{module}.{leaf}")));
        names.find_map(|name| self.file.get(&name).ok())
    }
}

/// candle widens f16 one value at a time, which would be most of the start-up.
pub(crate) fn to_f32(tensor: &Tensor) -> Result<Tensor> {
    if tensor.dtype() != DType::F16 {
        return Ok(tensor.to_dtype(DType::F32)?);
    }
    let halves: Vec<half::f16> = tensor.flatten_all()?.to_vec1()?;
    let floats = half::slice::HalfFloatSliceExt::to_f32_vec(halves.as_slice());
    Ok(Tensor::from_vec(floats, tensor.shape(), tensor.device())?)
}
