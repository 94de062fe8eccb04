//! Continuous batching. Each step decodes a token for every sequence that is writing, and fills the
//! rest of the batch with prompts. A new sequence borrows the longest prefix that the cache holds.

use std::collections::{HashSet, VecDeque};
use std::num::NonZeroU32;

use edda_core::{OrFixable, Result};
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;

use super::chat::Chat;
use super::task::Task;
use crate::Request;
use crate::protocol::Answer;

const RUNNING: usize = 32;
/// The rest keep the beginnings of earlier prompts, for when their step comes round again.
const SEQUENCES: usize = RUNNING + 6;
/// Sequences that begin with this many tokens in common come from the same template.
const SAME_TEMPLATE: usize = 48;
/// Tokens in the cache that all sequences share.
pub const CELLS: usize = 4096;
const BATCH: usize = 256;
/// A request waits a step if that lets it borrow this many more tokens.
const WORTH_WAITING: usize = 8;
/// How far into the queue to look for a request that need not wait.
const LOOK_AHEAD: usize = 64;

struct Job {
    call: u64,
    index: usize,
    task: Task,
}

#[derive(Default)]
struct Sequence {
    /// The decoded tokens, each with a number for its cell. Borrowed cells have the lender's numbers.
    cached: Vec<(LlamaToken, u64)>,
    job: Option<Job>,
}

impl Sequence {
    fn pending(&self) -> &[LlamaToken] {
        self.job.as_ref().map_or(&[], |job| &job.task.tokens[self.cached.len()..])
    }
}

pub struct Scheduler<'a> {
    chat: Chat<'a>,
    context: LlamaContext<'a>,
    queue: VecDeque<Job>,
    sequences: Vec<Sequence>,
    cells_ever: u64,
}

impl<'a> Scheduler<'a> {
    pub fn new(backend: &LlamaBackend, model: &'a LlamaModel, chat: Chat<'a>) -> Result<Self> {
        let threads = num_cpus::get_physical().min(num_cpus::get()) as i32;
        let settings = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(CELLS as u32))
            .with_n_batch(BATCH as u32)
            .with_n_ubatch(BATCH as u32)
            .with_n_seq_max(SEQUENCES as u32)
            .with_kv_unified(true)
            .with_n_threads(threads)
            .with_n_threads_batch(threads);
        let context = model
            .new_context(backend, settings)
            .or_fixable(|_| "there is not enough memory for it. Choose a smaller model".into())?;
        let sequences = std::iter::repeat_with(Sequence::default).take(SEQUENCES).collect();
        Ok(Self { chat, context, queue: VecDeque::new(), sequences, cells_ever: 0 })
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.sequences.iter().all(|sequence| sequence.job.is_none())
    }

    /// Puts requests at the front of the queue, and answers at once those that cannot run.
    pub fn enqueue(&mut self, call: u64, requests: Vec<(usize, Request)>) -> Vec<Answer> {
        let window = CELLS.min(self.chat.model.n_ctx_train() as usize);
        let mut refusals = Vec::new();
        for (index, request) in requests.into_iter().rev() {
            match Task::new(&self.chat, request, window) {
                Ok(task) => self.queue.push_front(Job { call, index, task }),
                Err(error) => refusals.push(Answer { call, index, outcome: Err(error.to_string()) }),
            }
        }
        refusals
    }

    pub fn abandon(&mut self, call: u64) {
        self.queue.retain(|job| job.call != call);
        for sequence in &mut self.sequences {
            sequence.job.take_if(|job| job.call == call);
        }
    }

    /// Decodes one batch, and returns the answers that it completed.
    pub fn step(&mut self) -> Result<Vec<Answer>> {
        self.admit()?;
        let mut order: Vec<_> = (0..SEQUENCES).filter(|id| !self.sequences[*id].pending().is_empty()).collect();
        order.sort_by_key(|id| self.sequences[*id].pending().len());
        let (mut batch, mut outputs) = (LlamaBatch::new(BATCH, 1), Vec::new());
        for id in order {
            let sequence = &mut self.sequences[id];
            let pending = sequence.pending().to_vec();
            for (at, token) in pending.iter().enumerate().take(BATCH - batch.n_tokens() as usize) {
                let last = at + 1 == pending.len();
                outputs.extend(last.then_some((id, batch.n_tokens())));
                batch.add(*token, sequence.cached.len() as i32, &[id as i32], last)?;
                self.cells_ever += 1;
                sequence.cached.push((*token, self.cells_ever));
            }
        }
        if batch.n_tokens() > 0 {
            self.context.decode(&mut batch)?;
        }
        // A faulty driver must end in a fall back to the processor, and not in wrong answers.
        if outputs.iter().any(|(_, row)| self.context.get_logits_ith(*row)[0].is_nan()) {
            return Err(edda_core::fixable!("it computes nonsense"));
        }
        let finished = outputs.into_iter().filter_map(|(id, row)| {
            let job = &mut self.sequences[id].job;
            let reply = job.as_mut()?.task.advance(&self.chat, self.context.get_logits_ith(row))?;
            job.take().map(|Job { call, index, .. }| Answer { call, index, outcome: Ok(reply) })
        });
        Ok(finished.collect())
    }

    /// Starts queued requests while there is a free sequence, room in the cache, and room in the batch.
    fn admit(&mut self) -> Result<()> {
        let mut next = 0;
        while next < self.queue.len().min(LOOK_AHEAD)
            && self.jobs().count() < RUNNING
            && self.sequences.iter().map(|s| s.pending().len()).sum::<usize>() < BATCH
        {
            let task = &self.queue[next].task;
            // The last token is always decoded anew, for its logits.
            let prompt = &task.tokens[..task.tokens.len() - 1];
            let lends = |id: &usize| common(prompt, self.sequences[*id].cached.iter().map(|(token, _)| token));
            let lender = (0..SEQUENCES).max_by_key(lends).unwrap_or(0);
            let (borrowed, most_tokens) = (lends(&lender), task.most_tokens);
            if self.jobs().any(|job| common(prompt, &job.task.tokens) > borrowed + WORTH_WAITING) {
                next += 1;
                continue;
            }
            let free = (0..SEQUENCES).filter(|id| self.sequences[*id].job.is_none());
            let takes_over = |id: usize| id == lender && borrowed >= SAME_TEMPLATE;
            let Some(id) = free.min_by_key(|id| (!takes_over(*id), self.sequences[*id].cached.len())) else { break };
            self.borrow(id, lender, borrowed)?;
            if self.cells_promised() + most_tokens - borrowed > CELLS {
                self.forget_finished(|_, other| other != id)?;
                if self.cells_promised() + most_tokens - borrowed > CELLS {
                    break;
                }
            }
            self.sequences[id].job = self.queue.remove(next);
        }
        // Attention runs over every cell in use, so one finished sequence a template is enough.
        if self.jobs().next().is_some() && (self.queue.is_empty() || next == 0) {
            self.forget_finished(Self::has_twin)?;
        }
        Ok(())
    }

    fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.sequences.iter().filter_map(|sequence| sequence.job.as_ref())
    }

    /// The cells in use, and those that running jobs may still need.
    fn cells_promised(&self) -> usize {
        let used: HashSet<_> =
            self.sequences.iter().flat_map(|sequence| &sequence.cached).map(|(_, cell)| cell).collect();
        let to_come = self
            .sequences
            .iter()
            .filter_map(|sequence| Some(sequence.job.as_ref()?.task.most_tokens - sequence.cached.len()));
        used.len() + to_come.sum::<usize>()
    }

    /// Makes sequence `id` the first `count` tokens of `lender`. No data is copied.
    fn borrow(&mut self, id: usize, lender: usize, count: usize) -> Result<()> {
        let kept = if id == lender { count } else { 0 };
        self.context.clear_kv_cache_seq(Some(id as u32), Some(kept as u32), None)?;
        if id != lender && count > 0 {
            self.context.copy_kv_cache_seq(lender as i32, id as i32, Some(0), Some(count as u32))?;
        }
        self.sequences[id].cached = self.sequences[lender].cached[..count].to_vec();
        Ok(())
    }

    fn has_twin(&self, id: usize) -> bool {
        let start = |id: usize| self.sequences[id].cached.iter().take(SAME_TEMPLATE).map(|(token, _)| token);
        start(id).len() < SAME_TEMPLATE || (0..SEQUENCES).any(|other| other != id && start(other).eq(start(id)))
    }

    fn forget_finished(&mut self, chosen: impl Fn(&Self, usize) -> bool) -> Result<()> {
        for id in 0..SEQUENCES {
            if self.sequences[id].job.is_none() && !self.sequences[id].cached.is_empty() && chosen(self, id) {
                self.borrow(id, id, 0)?;
            }
        }
        Ok(())
    }
}

fn common<'a>(a: &[LlamaToken], b: impl IntoIterator<Item = &'a LlamaToken>) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
