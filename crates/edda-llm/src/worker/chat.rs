//! From messages to tokens, by the model's own chat template.

use edda_core::{OrFixable, Result};
use llama_cpp_2::model::{LlamaChatMessage, LlamaChatTemplate, LlamaModel};
use llama_cpp_2::token::LlamaToken;

use crate::{Message, Role};

/// Stands for each message's content while the template is applied. Only the template's own pieces
/// are then read for control tokens, so that a text which spells one stays text.
const PLACEHOLDER: &str = "\u{e000}";

pub struct Chat<'a> {
    pub model: &'a LlamaModel,
    template: LlamaChatTemplate,
}

impl<'a> Chat<'a> {
    pub fn new(model: &'a LlamaModel) -> Result<Self> {
        let template = model
            .chat_template(None)
            .or_fixable(|_| "it has no chat template. Choose an instruction-tuned model".into())?;
        let chat = Self { model, template };
        let probe = [Role::System, Role::User].map(|role| Message { role, content: String::new() });
        chat.tokens(&probe, "")
            .or_fixable(|_| "llama.cpp does not know its chat template. Choose another model".into())?;
        Ok(chat)
    }

    pub fn plain(&self, text: &str) -> Vec<LlamaToken> {
        self.model.vocab().tokenize(text.as_bytes(), false, false)
    }

    pub fn tokens(&self, messages: &[Message], opening: &str) -> Result<Vec<LlamaToken>> {
        let blanks = messages.iter().map(|message| {
            let role = match message.role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
            };
            LlamaChatMessage::new(role.into(), PLACEHOLDER.into())
        });
        let frame = self.model.apply_chat_template(&self.template, &blanks.collect::<Result<Vec<_>, _>>()?, true)?;
        if frame.matches(PLACEHOLDER).count() != messages.len() {
            return Err(edda_core::fixable!("the chat template drops a message"));
        }
        let vocabulary = self.model.vocab();
        let mut tokens = Vec::from_iter(vocabulary.should_add_bos().then(|| vocabulary.bos()));
        let contents = messages.iter().map(|message| message.content.as_str()).chain([opening]);
        for (piece, content) in frame.split(PLACEHOLDER).zip(contents) {
            tokens.extend(vocabulary.tokenize(piece.as_bytes(), false, true));
            tokens.extend(self.plain(content));
        }
        Ok(tokens)
    }
}
