//! A converted model in llama.cpp, against the original in `tokenizers` and candle-transformers.

use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Llama, LlamaConfig};
use edda_core::Progress;
use edda_models::convert::{self, GgmlDType};
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use serde_json::json;
use tokenizers::Tokenizer;

use crate::support::{Desk, LLM, published};

const TEXT: &str = "<|im_start|>user\nThe café's £12.50 charge isn't fair 😀  #2026 — 東京\tagrees.<|im_end|>\n<|im_start|>assistant\nThe author is";

fn original_logits(folder: &Path, ids: &[u32]) -> Vec<f32> {
    let config: LlamaConfig = serde_json::from_slice(&std::fs::read(folder.join("config.json")).unwrap()).unwrap();
    let (config, tensors) = (
        config.into_config(false),
        candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu).unwrap(),
    );
    let model = Llama::load(VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu), &config).unwrap();
    let input = Tensor::new(ids, &Device::Cpu).unwrap().unsqueeze(0).unwrap();
    let logits = model.forward(&input, 0, &mut Cache::new(false, DType::F32, &config, &Device::Cpu).unwrap());
    logits.unwrap().squeeze(0).unwrap().to_vec1().unwrap()
}

/// The spread of the differences, over that of the logits themselves.
fn relative_error(found: &[f32], expected: &[f32]) -> f32 {
    let variance = |values: &[f32]| {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        values.iter().map(|value| (value - mean).powi(2)).sum::<f32>()
    };
    (variance(&found.iter().zip(expected).map(|(a, b)| a - b).collect::<Vec<_>>()) / variance(expected)).sqrt()
}

#[test]
fn tokens_and_logits_are_the_originals() {
    let (desk, plain, backend) = (Desk::bare(), published(LLM), edda_llm::worker::backend().unwrap());
    let ids =
        Tokenizer::from_file(plain.join("tokenizer.json")).unwrap().encode(TEXT, false).unwrap().get_ids().to_vec();

    // The same weights with Llama 3's rotary scaling, set so that it matters in a short text.
    let scaled = desk.path("");
    for file in ["model.safetensors", "tokenizer.json", "tokenizer_config.json"] {
        std::fs::hard_link(plain.join(file), scaled.join(file)).unwrap();
    }
    let mut config: serde_json::Value =
        serde_json::from_slice(&std::fs::read(plain.join("config.json")).unwrap()).unwrap();
    config["rope_scaling"] = json!({"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64});
    desk.write("config.json", config.to_string());

    for (folder, format, tolerance) in [
        (&plain, GgmlDType::F16, 0.01),
        (&scaled, GgmlDType::F16, 0.01),
        (&plain, GgmlDType::Q8_0, 0.1),
        (&plain, GgmlDType::Q4_0, 0.6),
    ] {
        convert::llama(folder, &desk.path("model.gguf"), Some(format), &Progress::default()).unwrap();
        let model = LlamaModel::load_from_file(&backend, desk.path("model.gguf"), &Default::default()).unwrap();
        let tokens = model.vocab().tokenize(TEXT.as_bytes(), true, true);
        assert_eq!(tokens.iter().map(|token| token.0 as u32).collect::<Vec<_>>(), ids);

        let settings =
            llama_cpp_2::context::params::LlamaContextParams::default().with_n_threads(1).with_n_threads_batch(1);
        let (mut context, mut batch) =
            (model.new_context(&backend, settings).unwrap(), LlamaBatch::new(tokens.len(), 1));
        batch.add_sequence(&tokens, 0, false).unwrap();
        context.decode(&mut batch).unwrap();
        let error = relative_error(context.get_logits_ith(batch.n_tokens() - 1), &original_logits(folder, &ids));
        assert!(error < tolerance, "{format:?}: {error}");
    }
}
