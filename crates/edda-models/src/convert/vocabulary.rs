//! A Hugging Face tokenizer and chat template, as GGUF metadata.

use std::collections::HashMap;
use std::path::Path;

use candle_core::quantized::gguf_file::Value;
use edda_core::{Result, fixable};
use serde::Deserialize;
use serde_json::Value as Json;

use super::read_json;

const NORMAL: i32 = 1;
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;
const UNUSED: i32 = 5;

#[derive(Deserialize)]
struct Tokenizer {
    model: Bpe,
    added_tokens: Vec<AddedToken>,
    pre_tokenizer: Json,
    post_processor: Json,
}

#[derive(Deserialize)]
struct Bpe {
    vocab: HashMap<String, u32>,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Joined(String),
    Pair([String; 2]),
}

#[derive(Deserialize)]
struct AddedToken {
    id: u32,
    content: String,
    special: bool,
}

pub fn metadata(folder: &Path, size: u32) -> Result<Vec<(&'static str, Value)>> {
    let tokenizer: Tokenizer = read_json(folder, "tokenizer.json")?;
    let settings: Json = read_json(folder, "tokenizer_config.json")?;
    let splitter = splitter(&tokenizer.pre_tokenizer).ok_or_else(|| {
        fixable!("Edda cannot convert the tokenizer in {}. Add this model as a GGUF file.", folder.display())
    })?;

    let mut tokens: Vec<_> = (0..size).map(|id| (format!("[UNUSED {id}]"), UNUSED)).collect();
    let plain = tokenizer.model.vocab.into_iter().map(|(text, id)| (id, text, NORMAL));
    let added = tokenizer
        .added_tokens
        .into_iter()
        .map(|token| (token.id, token.content, if token.special { CONTROL } else { USER_DEFINED }));
    for (id, text, kind) in plain.chain(added) {
        let mismatch =
            || fixable!("The tokenizer in {} has more tokens than the model. Get the model again.", folder.display());
        *tokens.get_mut(id as usize).ok_or_else(mismatch)? = (text, kind);
    }
    let merges = tokenizer.model.merges.into_iter().map(|merge| match merge {
        Merge::Joined(merge) => Value::String(merge),
        Merge::Pair(pair) => Value::String(pair.join(" ")),
    });

    let mut metadata = vec![
        ("tokenizer.ggml.model", Value::String("gpt2".into())),
        ("tokenizer.ggml.pre", Value::String(splitter.into())),
        ("tokenizer.ggml.tokens", Value::Array(tokens.iter().map(|(text, _)| Value::String(text.clone())).collect())),
        ("tokenizer.ggml.token_type", Value::Array(tokens.iter().map(|(_, kind)| Value::I32(*kind)).collect())),
        ("tokenizer.ggml.merges", Value::Array(merges.collect())),
        ("tokenizer.ggml.add_bos_token", Value::Bool(tokenizer.post_processor.to_string().contains("SpecialToken"))),
    ];
    for (key, setting) in [("tokenizer.ggml.bos_token_id", "bos_token"), ("tokenizer.ggml.eos_token_id", "eos_token")] {
        let name = settings[setting].as_str().or(settings[setting]["content"].as_str());
        let id = tokens.iter().position(|(text, _)| Some(text.as_str()) == name);
        metadata.extend(id.map(|id| (key, Value::U32(id as u32))));
    }
    let template = std::fs::read_to_string(folder.join("chat_template.jinja")).ok();
    let template = template.or(settings["chat_template"].as_str().map(String::from));
    metadata.extend(template.map(|template| ("tokenizer.chat_template", Value::String(template))));
    Ok(metadata)
}

/// llama.cpp's name for the way that text is split before merging. A wrong one would tokenize
/// differently without a word of warning, so an unknown way is refused.
fn splitter(pre_tokenizer: &Json) -> Option<&'static str> {
    let steps = pre_tokenizer["pretokenizers"].as_array().map_or(std::slice::from_ref(pre_tokenizer), Vec::as_slice);
    let kinds: Vec<_> = steps.iter().filter_map(|step| step["type"].as_str()).collect();
    match kinds[..] {
        ["ByteLevel"] => Some("gpt-2"),
        ["Digits", "ByteLevel"] => Some("smollm"),
        ["Split", "ByteLevel"] if steps[0]["pattern"]["Regex"].as_str()?.contains(r"\p{L}+|\p{N}{1,3}|") => {
            Some("llama-bpe")
        }
        _ => None,
    }
}
