//! The network against candle-transformers, against finite differences, and on a task it must learn.

#[path = "../../../tests/support/tiny_encoder.rs"]
mod tiny_encoder;

use std::collections::BTreeMap;
use std::sync::Arc;

use candle_core::{DType, Device, Tensor, Var};
use candle_nn::VarBuilder;
use candle_transformers::models::{bert, debertav2, xlm_roberta};
use edda_core::{Blind, Example, Label, Pair, Progress, Rule, Stance};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::checkpoint::Weights;
use crate::encoder::Encoder;
use crate::ops::{Dropout, Keep};
use crate::ren::{Input, Ren};
use crate::tokens::{Reader, Tokens};
use crate::train::init;
use crate::{Backbone, Checkpoint, Classifier, Precision, Recipe, train};

const FAMILIES: [&str; 3] = ["deberta-v2", "bert", "roberta"];

fn tiny(family: &str) -> (TempDir, Arc<Backbone>) {
    let folder = TempDir::new().unwrap();
    tiny_encoder::write(folder.path(), family);
    let backbone = Arc::new(Backbone::open(folder.path()).unwrap());
    (folder, backbone)
}

fn untrained() -> Checkpoint {
    Checkpoint::untrained("tiny".into(), "hash".into())
}

fn tokens(length: u32) -> Tokens {
    Tokens {
        ids: (0..length).map(|at| 4 + at * 7 % 40).collect(),
        types: (0..length).map(|at| u32::from(at > 4)).collect(),
    }
}

fn variables(backbone: &Backbone, all_weights: bool) -> (Checkpoint, Vec<(String, Var)>) {
    init::variables(
        backbone,
        &untrained(),
        &Recipe { all_weights, ..Recipe::default() },
        true,
        &mut ChaCha8Rng::seed_from_u64(1),
    )
    .unwrap()
}

fn largest_gap(a: &Tensor, b: &Tensor) -> f32 {
    (a - b.to_device(a.device()).unwrap()).unwrap().abs().unwrap().max_all().unwrap().to_scalar().unwrap()
}

fn reference(backbone: &Backbone, family: &str, input: &Tokens) -> Tensor {
    let config = std::fs::read(backbone.folder.join("config.json")).unwrap();
    let tensors = candle_core::safetensors::load(backbone.folder.join("model.safetensors"), &Device::Cpu).unwrap();
    let weights = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
    let batch = |values: &[u32]| Tensor::new(values, &Device::Cpu).unwrap().unsqueeze(0).unwrap();
    let (ids, types) = (batch(&input.ids), batch(&input.types));
    let states = match family {
        "bert" => bert::BertModel::load(weights, &serde_json::from_slice(&config).unwrap())
            .unwrap()
            .forward(&ids, &types, None),
        "roberta" => xlm_roberta::XLMRobertaModel::new(&serde_json::from_slice(&config).unwrap(), weights)
            .unwrap()
            .forward(&ids, &ids.ones_like().unwrap(), &ids.zeros_like().unwrap(), None, None, None),
        _ => debertav2::DebertaV2Model::load(weights, &serde_json::from_slice(&config).unwrap())
            .unwrap()
            .forward(&ids, None, None),
    };
    states.unwrap().squeeze(0).unwrap()
}

#[test]
fn the_forward_pass_is_that_of_candle_transformers() {
    for family in FAMILIES {
        let (_folder, backbone) = tiny(family);
        let inputs = [&tokens(9), &tokens(64)];
        let expected = Tensor::cat(&inputs.map(|input| reference(&backbone, family, input)), 0).unwrap();
        let firsts = expected.index_select(&Tensor::new(&[0_u32, 9], &Device::Cpu).unwrap(), 0).unwrap();
        let (frozen, learning) = (BTreeMap::new(), variables(&backbone, true).0.tensors);
        for (path, learned, precision, tolerance) in [
            ("fused", &frozen, Precision::F32, 2e-4),
            ("composed", &learning, Precision::F32, 2e-4),
            ("int8", &frozen, Precision::Int8, 0.2),
        ] {
            let encoder = Encoder::load(Weights { backbone: &backbone, learned }, precision).unwrap();
            for (keep, expected) in [(Keep::All, &expected), (Keep::First, &firsts)] {
                let gap =
                    largest_gap(&encoder.forward(&backbone, &inputs, keep, &mut Dropout::none()).unwrap(), expected);
                assert!(gap < tolerance, "{family}, {path}: {gap}");
            }
        }
    }
}

/// Moves every variable off its starting point, where the zeros would hide whole paths.
fn shake(variables: &[(String, Var)]) {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (name, variable) in variables {
        let spread = if name.starts_with("ren.") { 0.4 } else { 0.05 };
        let noise = (0..variable.elem_count()).map(|_| random.random_range(-spread..spread)).collect::<Vec<f32>>();
        variable
            .set(
                &(variable.as_tensor() + Tensor::from_vec(noise, variable.shape(), variable.device()).unwrap())
                    .unwrap(),
            )
            .unwrap();
    }
}

fn loss(ren: &Ren) -> Tensor {
    let (short, long, rationale) = (tokens(6), tokens(30), tokens(11));
    let inputs = [Input { text: &short, rationale: None }, Input { text: &long, rationale: Some(&rationale) }];
    ren.loss(&inputs, &[[1.0, 0.0, 0.0, 0.0], [0.0, 0.2, 0.8, 0.0]], &mut Dropout::new(0.1, 3)).unwrap()
}

#[test]
fn every_trainable_tensor_has_the_gradient_that_finite_differences_give() {
    for (family, all_weights) in FAMILIES.into_iter().flat_map(|family| [(family, false), (family, true)]) {
        let (_folder, backbone) = tiny(family);
        let (learning, variables) = variables(&backbone, all_weights);
        shake(&variables);
        let ren = Ren::load(backbone, &learning, Precision::F32).unwrap();
        let gradients = loss(&ren).backward().unwrap();
        let mut random = ChaCha8Rng::seed_from_u64(4);
        for (name, variable) in &variables {
            let gradient = gradients.get(variable).unwrap_or_else(|| panic!("{family}: {name} has no gradient"));
            let length = |tensor: &Tensor| {
                f64::from(tensor.sqr().unwrap().sum_all().unwrap().to_scalar::<f32>().unwrap()).sqrt()
            };
            assert!(length(gradient) > 1e-4, "{family}: {name} gets no gradient");
            // A direction that is partly random also finds a part of the gradient that is missing.
            let signs = (0..variable.elem_count()).map(|_| if random.random() { 1.0_f32 } else { -1.0 });
            let signs = Tensor::from_vec(signs.collect(), variable.shape(), variable.device()).unwrap();
            let direction =
                ((gradient / length(gradient)).unwrap() + (&signs * (3.0 / length(&signs))).unwrap()).unwrap();
            let start = variable.as_detached_tensor().copy().unwrap();
            let at = |step: f64| {
                variable.set(&(&start + (&direction * step).unwrap()).unwrap()).unwrap();
                loss(&ren).to_scalar::<f32>().unwrap()
            };
            let measured = (at(0.004) - at(-0.004)) / 0.008;
            variable.set(&start).unwrap();
            let claimed: f32 = (gradient * &direction).unwrap().sum_all().unwrap().to_scalar().unwrap();
            assert!(
                (measured - claimed).abs() < 0.01 * claimed.abs() + 1e-3,
                "{family}: {name}: {measured} against {claimed}"
            );
        }
    }
}

#[test]
fn int8_gradients_point_the_way_of_f32_ones() {
    let (_folder, backbone) = tiny("deberta-v2");
    let (learning, variables) = variables(&backbone, false);
    shake(&variables);
    let [exact, fast] = [Precision::F32, Precision::Int8]
        .map(|precision| loss(&Ren::load(backbone.clone(), &learning, precision).unwrap()).backward().unwrap());
    for (name, variable) in &variables {
        let dot = |a: &Tensor, b: &Tensor| (a * b).unwrap().sum_all().unwrap().to_scalar::<f32>().unwrap();
        let (a, b) = (exact.get(variable).unwrap(), fast.get(variable).unwrap());
        assert!(dot(a, b) / (dot(a, a) * dot(b, b)).sqrt() > 0.98, "{name}");
    }
}

fn examples() -> Vec<Example> {
    let example = |[text, target, stance]: [String; 3]| Example {
        pair: Pair::new(text, target),
        label: Label::parse(&stance).unwrap(),
        rationale: None,
    };
    tiny_encoder::rows().into_iter().map(example).collect()
}

fn quick(seed: u32) -> Recipe {
    Recipe { epochs: 25, seed, learning_rate: Some(5e-3), dropout: 0.0, ..Recipe::default() }
}

fn trained(backbone: &Arc<Backbone>, examples: &[Example], recipe: &Recipe) -> Vec<u8> {
    let trained = train(backbone.clone(), &untrained(), [examples, &[]], recipe, &Progress::default()).unwrap();
    trained.checkpoint.to_bytes().unwrap()
}

fn load(backbone: &Arc<Backbone>, bytes: &[u8]) -> Classifier {
    Classifier::load(backbone.clone(), &Checkpoint::from_bytes(bytes).unwrap(), Precision::Int8).unwrap()
}

#[test]
fn adapters_and_all_weights_both_learn_and_survive_saving() {
    let ((_folder, backbone), examples) = (tiny("deberta-v2"), examples());
    let pairs: Vec<_> = examples.iter().map(|example| example.pair.clone()).collect();
    for all_weights in [false, true] {
        let classifier = load(&backbone, &trained(&backbone, &examples, &Recipe { all_weights, ..quick(1) }));
        let verdicts = classifier.judge(&pairs, &Progress::default()).unwrap();
        let right =
            examples.iter().zip(&verdicts).filter(|(row, verdict)| verdict.stance() == Some(row.label.stance()));
        assert!(right.count() >= examples.len() - 2, "all weights: {all_weights}");
        for (pair, verdict) in pairs.iter().zip(&verdicts).step_by(7) {
            assert_eq!(&classifier.judge(std::slice::from_ref(pair), &Progress::default()).unwrap()[0], verdict);
        }
    }
}

#[test]
fn a_seed_fixes_the_weights() {
    let ((_folder, backbone), examples) = (tiny("bert"), examples());
    let run = |seed| trained(&backbone, &examples, &Recipe { epochs: 1, seed, ..Recipe::default() });
    assert!(run(1) == run(1) && run(1) != run(2));
}

#[test]
fn keeping_part_of_the_base_gives_the_mean_and_a_new_hypothesis_is_saved() {
    let ((_folder, backbone), examples) = (tiny("bert"), examples());
    let [whole, quarter] = [None, Some(0.75)].map(|keep| {
        let recipe = Recipe { epochs: 1, keep, hypothesis: Some("I love {target}.".into()), ..quick(1) };
        Checkpoint::from_bytes(&trained(&backbone, &examples, &recipe)).unwrap()
    });
    // This tensor starts at zero.
    let [moved, less] = [&whole, &quarter].map(|checkpoint| &checkpoint.tensors["layer.0.qkv.up"]);
    assert!(largest_gap(&(moved * 0.25).unwrap(), less) < 1e-5 && largest_gap(moved, less) > 1e-3);
    assert_eq!(quarter.card.hypothesis, "I love {target}.");
}

#[test]
fn dev_rows_choose_the_epoch() {
    let ((_folder, backbone), examples) = (tiny("bert"), examples());
    let flipped = examples.iter().map(|row| Example {
        label: if row.label == Label::Favor { Label::Against } else { Label::Favor },
        ..row.clone()
    });
    let epoch = |dev: &[Example]| {
        train(backbone.clone(), &untrained(), [&examples, dev], &quick(1), &Progress::default()).unwrap().epoch
    };
    assert!(epoch(&flipped.collect::<Vec<_>>()) + 5 < epoch(&examples));
}

#[test]
fn the_rationale_decides_where_the_text_says_nothing() {
    let (_folder, backbone) = tiny("deberta-v2");
    let example = |stance: Stance| Example {
        pair: Pair::new("It will be.", "parking"),
        label: stance.into(),
        rationale: Some(Blind(Rule { reason: "the author".into(), stance })),
    };
    let both = [example(Stance::Favor), example(Stance::Against)];
    let examples: Vec<_> = both.iter().cycle().take(160).cloned().collect();
    let classifier = load(&backbone, &trained(&backbone, &examples, &quick(1)));
    let rows = both.each_ref().map(|row| (&row.pair, row.rationale.as_ref()));
    let stances: Vec<_> =
        classifier.judge_with(&rows, &Progress::default()).unwrap().iter().map(|v| v.stance()).collect();
    assert_eq!(stances, [Some(Stance::Favor), Some(Stance::Against)]);
}

#[test]
fn a_second_encoder_learns_from_rationales_alone() {
    let (_folder, backbone) = tiny("bert");
    for all_weights in [false, true] {
        let recipe = Recipe { all_weights, two_encoders: true, ..Recipe::default() };
        let (learning, variables) =
            init::variables(&backbone, &untrained(), &recipe, true, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
        shake(&variables);
        let ren = Ren::load(backbone.clone(), &learning, Precision::F32).unwrap();
        let plain = [Input { text: &tokens(6), rationale: None }];
        let plain = ren.loss(&plain, &[[1.0, 0.0, 0.0, 0.0]], &mut Dropout::none()).unwrap();
        let [with, without] = [loss(&ren), plain].map(|loss| loss.backward().unwrap());
        let second: Vec<_> = variables.iter().filter(|(name, _)| name.starts_with("rationale.")).collect();
        assert!(second.len() >= 8);
        assert!(second.iter().all(|(_, variable)| with.get(variable).is_some() && without.get(variable).is_none()));
    }
}

#[test]
fn a_long_text_is_read_to_its_end_and_special_tokens_are_only_text() {
    let (_folder, backbone) = tiny("bert");
    let reader = Reader::load(&backbone, &untrained().card.hypothesis).unwrap();
    let read = |text: &str| reader.pair(&Pair::new(text, "parking")).unwrap().parts;
    let (parts, awful) = (read(&format!("{} awful", "it will be [SEP] ".repeat(100))), read("awful")[0].ids[1]);
    assert!(parts.len() > 10 && parts.last().unwrap().ids.contains(&awful));
    assert!(parts.iter().all(|part| part.ids.len() <= 64 && part.ids.iter().filter(|id| **id == 2).count() == 2));
}

#[test]
fn the_evidence_is_the_sentence_that_takes_the_side() {
    let (_folder, backbone) = tiny("deberta-v2");
    let filler = "When does the library open?";
    let padded = examples().into_iter().flat_map(|row| {
        let text = &row.pair.text;
        [text.clone(), format!("{filler} {text}"), format!("{text} {filler}")]
            .map(|text| Example { pair: row.pair.with_text(text), ..row.clone() })
    });
    let classifier = load(&backbone, &trained(&backbone, &padded.collect::<Vec<_>>(), &quick(1)));
    let pair = Pair::new(format!("{filler} We oppose the congestion charge. {filler}"), "congestion charge");
    let found =
        classifier.evidence(&[(&pair, Stance::Against), (&pair, Stance::Neutral)], &Progress::default()).unwrap();
    assert_eq!(found, [Some("We oppose the congestion charge.".into()), None]);
}
