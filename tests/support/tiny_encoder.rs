//! Tiny seeded encoders in the published file layout, for tests.

use std::collections::HashMap;
use std::path::Path;

use candle_core::{Device, Tensor};
use serde_json::json;

pub const WIDTH: usize = 64;
const WIDE: usize = 128;
const WORDS: &str = "the author of this text is in favor . , ? i we love hate support oppose want welcome reject \
    good bad great awful bus lanes charge congestion parking cycle park library when does open start if then \
    attitude against neutral a and not it will be to";

/// Writes a two-layer `deberta-v2`, `bert` or `roberta` with a window of 64 tokens.
pub fn write(folder: &Path, family: &str) {
    let (deberta, special) = (family == "deberta-v2", ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]);
    let vocabulary: serde_json::Map<_, _> = special
        .into_iter()
        .chain(WORDS.split_whitespace())
        .zip(0..)
        .map(|(word, id)| (word.into(), json!(id)))
        .collect();
    let (positions, types) = match family {
        "bert" => (64, 2),
        "roberta" => (66, 1),
        _ => (64, 0),
    };
    let config = json!({
        "model_type": family, "vocab_size": vocabulary.len(), "hidden_size": WIDTH, "intermediate_size": WIDE,
        "num_hidden_layers": 2, "num_attention_heads": 4, "hidden_act": "gelu", "layer_norm_eps": 1e-7,
        "max_position_embeddings": positions, "type_vocab_size": types, "pad_token_id": 1, "initializer_range": 0.02,
        "hidden_dropout_prob": 0.1, "attention_probs_dropout_prob": 0.1, "position_embedding_type": "absolute",
        "relative_attention": deberta, "position_buckets": 16, "max_relative_positions": -1, "share_att_key": true,
        "pos_att_type": ["p2c", "c2p"], "norm_rel_ebd": "layer_norm", "position_biased_input": !deberta,
    });
    let added = special.iter().zip(0..).map(|(content, id)| {
        json!({"id": id, "content": content, "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
    });
    let tokenizer = json!({
        "version": "1.0", "added_tokens": added.collect::<Vec<_>>(),
        "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    });

    let mut tables = vec![("embeddings.word_embeddings", vocabulary.len())];
    let mut modules = vec![("embeddings.LayerNorm".to_string(), vec![WIDTH])];
    if deberta {
        tables.push(("encoder.rel_embeddings", 32));
        modules.push(("encoder.LayerNorm".into(), vec![WIDTH]));
    } else {
        tables.extend([("embeddings.position_embeddings", positions), ("embeddings.token_type_embeddings", types)]);
    }
    for layer in 0..2 {
        let suffix = if deberta { "_proj" } else { "" };
        let mut add =
            |name: &str, shape: &[usize]| modules.push((format!("encoder.layer.{layer}.{name}"), shape.into()));
        for part in ["query", "key", "value"] {
            add(&format!("attention.self.{part}{suffix}"), &[WIDTH, WIDTH]);
        }
        add("attention.output.dense", &[WIDTH, WIDTH]);
        add("attention.output.LayerNorm", &[WIDTH]);
        add("intermediate.dense", &[WIDE, WIDTH]);
        add("output.dense", &[WIDTH, WIDE]);
        add("output.LayerNorm", &[WIDTH]);
    }

    let mut state = 7_u64;
    let mut noise = |shape: &[usize], centre: f32, spread: f32| {
        let values = (0..shape.iter().product()).map(|_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            centre + spread * ((state >> 40) as f32 / (1 << 23) as f32 - 1.0)
        });
        Tensor::from_vec(values.collect::<Vec<f32>>(), shape, &Device::Cpu).unwrap()
    };
    let mut tensors = HashMap::new();
    for (name, rows) in tables {
        tensors.insert(format!("{name}.weight"), noise(&[rows, WIDTH], 0.0, 1.0));
    }
    for (name, shape) in modules {
        tensors.insert(format!("{name}.weight"), noise(&shape, f32::from(shape.len() == 1), 0.2));
        tensors.insert(format!("{name}.bias"), noise(&shape[..1], 0.0, 0.1));
    }

    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("config.json"), config.to_string()).unwrap();
    std::fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    candle_core::safetensors::save(&tensors, folder.join("model.safetensors")).unwrap();
}

/// Model-written rows that a tiny encoder can learn: text, target and stance.
pub fn rows() -> Vec<[String; 3]> {
    let mut rows = Vec::new();
    for target in ["bus lanes", "congestion charge", "parking", "cycle lanes", "library"] {
        let mut add = |text: String, stance: &str| rows.push([text, target.into(), stance.into()]);
        for who in ["I", "We"] {
            for (verb, stance) in [("love", "favor"), ("support", "favor"), ("hate", "against"), ("oppose", "against")]
            {
                add(format!("{who} {verb} the {target}."), stance);
            }
        }
        for verb in ["open", "start"] {
            add(format!("When does the {target} {verb}?"), "neutral");
            add(format!("When will the {target} {verb}?"), "neutral");
        }
    }
    rows
}
