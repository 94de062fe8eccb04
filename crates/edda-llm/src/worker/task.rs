//! One request on its way through the model: what to do with each step's logits.

use edda_core::{OrFixable, Result, fixable};
use llama_cpp_2::sampling::LlamaSampler;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::token::data::LlamaTokenData;
use llama_cpp_2::token::data_array::LlamaTokenDataArray;

use super::chat::Chat;
use crate::{Reply, Request, Write};

/// Sampling looks at no more tokens than these, so the grammar need not either.
const SHORTLIST: i32 = 40;
const MIN_P: f32 = 0.05;

pub struct Task {
    /// Every token so far: the prompt, then what was written.
    pub tokens: Vec<LlamaToken>,
    /// The most tokens that there will ever be.
    pub most_tokens: usize,
    writer: Option<Writer>,
    /// The lead, and the first token of each option.
    choice: Option<(Vec<LlamaToken>, Vec<LlamaToken>)>,
    reply: Reply,
}

struct Writer {
    settings: Write,
    grammar: Option<LlamaSampler>,
    sampler: LlamaSampler,
    bytes: Vec<u8>,
    count: usize,
}

impl Task {
    pub fn new(chat: &Chat, request: Request, window: usize) -> Result<Self> {
        let mut tokens = chat.tokens(&request.messages, &request.opening)?;
        let mut choice = None;
        if let Some(choose) = request.choose {
            let firsts: Vec<_> =
                choose.options.iter().filter_map(|option| chat.plain(option).first().copied()).collect();
            if firsts.len() < choose.options.len() || (1..firsts.len()).any(|at| firsts[..at].contains(&firsts[at])) {
                return Err(fixable!("the model's tokenizer cannot tell the options apart by their first tokens"));
            }
            choice = Some((chat.plain(&choose.lead), firsts));
        }
        let writing = request.write.as_ref().map_or(0, |write| write.max_tokens);
        let most_tokens = tokens.len() + writing + choice.as_ref().map_or(0, |(lead, _)| lead.len());
        if most_tokens > window {
            return Err(fixable!(
                "the prompt and its answer take {most_tokens} tokens, and the LLM has room for {window}"
            ));
        }
        let writer = request.write.map(|settings| Writer::new(chat, settings)).transpose()?;
        if let (None, Some((lead, _))) = (&writer, &choice) {
            tokens.extend(lead);
        }
        Ok(Self { tokens, most_tokens, writer, choice, reply: Reply::default() })
    }

    /// Takes the logits that follow the last token. Either adds tokens, or returns the reply.
    pub fn advance(&mut self, chat: &Chat, logits: &[f32]) -> Option<Reply> {
        let Some(writer) = &mut self.writer else {
            let options = self.choice.iter().flat_map(|(_, options)| options);
            self.reply.probabilities = softmax(options.map(|option| logits[option.0 as usize]).collect());
            return Some(std::mem::take(&mut self.reply));
        };
        let written = writer.write(chat, logits);
        self.tokens.extend(written);
        if written.is_some() && writer.count < writer.settings.max_tokens {
            return None;
        }
        self.reply.text = String::from_utf8_lossy(&writer.bytes).trim_end_matches('\u{fffd}').into();
        self.reply.cut_short = written.is_some();
        self.writer = None;
        match &self.choice {
            Some((lead, _)) if !lead.is_empty() || written.is_some() => {
                self.tokens.extend(lead);
                None
            }
            _ => self.advance(chat, logits),
        }
    }
}

impl Writer {
    fn new(chat: &Chat, settings: Write) -> Result<Self> {
        let grammar = settings.grammar.as_ref().map(|grammar| LlamaSampler::grammar(chat.model, grammar, "root"));
        let grammar = grammar.transpose().or_fixable(|_| "the grammar is not valid GBNF".into())?;
        let sampler = match settings.temperature {
            0.0 => LlamaSampler::greedy(),
            // llama.cpp takes the largest seed to mean a random one.
            heat => LlamaSampler::chain_simple([
                LlamaSampler::min_p(MIN_P, 1),
                LlamaSampler::temp(heat),
                LlamaSampler::dist(settings.seed >> 1),
            ]),
        };
        Ok(Self { settings, grammar, sampler, bytes: Vec::new(), count: 0 })
    }

    /// Writes one token, or returns `None` because the text has ended.
    fn write(&mut self, chat: &Chat, logits: &[f32]) -> Option<LlamaToken> {
        let vocabulary = chat.model.vocab();
        let all = || {
            let tokens = logits.iter().zip(0..).map(|(logit, id)| LlamaTokenData::new(LlamaToken(id), *logit, 0.0));
            LlamaTokenDataArray::from_iter(tokens, false)
        };
        let mut allowed = |mut candidates: LlamaTokenDataArray| {
            self.grammar.iter_mut().for_each(|grammar| grammar.apply(&mut candidates));
            let printable = |token: LlamaToken| vocabulary.is_eog(token) || !vocabulary.is_control(token);
            candidates.data.retain(|candidate| candidate.logit().is_finite() && printable(candidate.id()));
            (!candidates.data.is_empty()).then(|| LlamaTokenDataArray::new(candidates.data, false))
        };
        // The grammar has to decode every token that it tests, so the whole vocabulary is a last resort.
        let candidates = allowed(all().with_sampler(&mut LlamaSampler::top_k(SHORTLIST))).or_else(|| allowed(all()))?;
        let token =
            candidates.with_sampler(&mut self.sampler).selected_token().filter(|token| !vocabulary.is_eog(*token))?;

        let piece = vocabulary.token_to_piece(token, false, None);
        let stop = piece.iter().position(|byte| self.settings.stop.as_bytes().contains(byte));
        self.bytes.extend(&piece[..stop.unwrap_or(piece.len())]);
        self.count += 1;
        self.grammar.iter_mut().for_each(|grammar| grammar.accept(token));
        stop.is_none().then_some(token)
    }
}

fn softmax(logits: Vec<f32>) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
    logits.iter().map(|logit| (logit - top).exp() / total).collect()
}
