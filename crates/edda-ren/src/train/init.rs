//! Which tensors learn, and what the new ones start as.

use candle_core::{DType, Tensor, Var};
use edda_core::Result;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Recipe;
use crate::backbone::Backbone;
use crate::checkpoint::{Checkpoint, SECOND_ENCODER, Weights, is_added};
use crate::ops::RANK;

const ATTENTION: [&str; 3] = ["ren.query", "ren.key", "ren.value"];
/// How much of an entailment model's own judgement the new head starts with.
const ENTAILMENT_SHARE: f64 = 0.15;

/// Returns `base` with whatever it lacked, and the variables that stand in it for what will learn.
pub fn variables(
    backbone: &Backbone,
    base: &Checkpoint,
    &Recipe { all_weights, attention_only, two_encoders, .. }: &Recipe,
    rationales: bool,
    random: &mut ChaCha8Rng,
) -> Result<(Checkpoint, Vec<(String, Var)>)> {
    let (width, device) = (backbone.config.hidden_size, &backbone.device);
    let zeros = |shape: &[usize]| Tensor::zeros(shape, DType::F32, device);
    let mut noise = |shape: &[usize], inputs: usize| {
        let bound = (inputs as f32).sqrt().recip();
        let values = (0..shape.iter().product()).map(|_| random.random_range(-bound..bound));
        Tensor::from_vec(values.collect::<Vec<f32>>(), shape, device)
    };

    let mut fresh = Vec::new();
    for (name, shape) in backbone.tensors() {
        if all_weights {
            fresh.push((name.clone(), Weights { backbone, learned: &base.tensors }.get(&name, &shape)?));
        } else if let (Some(module), &[outputs, inputs]) = (name.strip_suffix(".weight"), shape.as_slice())
            && module.starts_with("layer.")
        {
            fresh.push((format!("{module}.down"), noise(&[inputs, RANK], inputs)?));
            fresh.push((format!("{module}.up"), zeros(&[RANK, outputs])?));
        }
    }
    if two_encoders && rationales {
        let twin = |(name, fresh): &(String, Tensor)| {
            (format!("{SECOND_ENCODER}{name}"), base.tensors.get(name).unwrap_or(fresh).clone())
        };
        fresh.extend(fresh.iter().map(twin).collect::<Vec<_>>());
    }
    let toward = entailment(backbone)?.map_or_else(|| zeros(&[1, width]), |direction| direction * ENTAILMENT_SHARE)?;
    let output = Tensor::cat(&[toward.clone(), toward.neg()?, zeros(&[2, width])?], 0)?;
    let mut head = vec![
        ("pooler.weight", backbone.tensor("pooler.weight")?.map_or_else(|| noise(&[width, width], width), Ok)?),
        ("pooler.bias", backbone.tensor("pooler.bias")?.map_or_else(|| zeros(&[width]), Ok)?),
        ("ren.output", (output + (noise(&[4, width], width)? * 0.1)?)?),
        // The two neutral classes start with one stance's share between them.
        ("ren.bias", Tensor::new(&[0.0, 0.0, 0.5_f32.ln(), 0.5_f32.ln()], device)?),
    ];
    if rationales {
        // With `Wv` at zero, training starts from the network that reads no rationale.
        head.push(("ren.query", noise(&[width, width], width)?));
        head.push(("ren.key", noise(&[width, width], width)?));
        head.push(("ren.value", zeros(&[width, width])?));
    }

    let mut learning = base.clone();
    // Attention that is not trained along would be left reading an encoder that has moved on.
    learning
        .tensors
        .retain(|name, _| rationales || !(ATTENTION.contains(&name.as_str()) || name.starts_with(SECOND_ENCODER)));
    for (name, tensor) in fresh.into_iter().chain(head.into_iter().map(|(name, tensor)| (name.to_string(), tensor))) {
        learning.tensors.entry(name).or_insert(tensor);
    }
    let mut variables = Vec::new();
    let learns = |name: &str| if attention_only { ATTENTION.contains(&name) } else { all_weights || is_added(name) };
    for (name, tensor) in learning.tensors.iter_mut().filter(|(name, _)| learns(name)) {
        let variable = Var::from_tensor(&tensor.to_device(device)?)?;
        *tensor = variable.as_tensor().clone();
        variables.push((name.clone(), variable));
    }
    Ok((learning, variables))
}

/// The direction in which the backbone's own head, if it has one, sees entailment.
fn entailment(backbone: &Backbone) -> Result<Option<Tensor>> {
    let label = backbone.config.label2id.iter().find(|(label, _)| label.eq_ignore_ascii_case("entailment"));
    let (Some((_, row)), Some(head)) = (label, backbone.tensor("classifier.weight")?) else { return Ok(None) };
    let entails = head.narrow(0, *row, 1)?;
    let others = ((head.sum_keepdim(0)? - &entails)? / (head.dim(0)? - 1).max(1) as f64)?;
    Ok(Some((entails - others)?))
}
