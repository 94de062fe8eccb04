//! The rationale-enhanced network (REN): the classifier that gives every verdict, and its training.

mod backbone;
mod checkpoint;
mod classifier;
mod config;
mod device;
mod embedder;
mod encoder;
mod evidence;
mod ops;
mod pack;
mod ren;
#[cfg(test)]
mod tests;
mod tokens;
mod train;

pub use backbone::Backbone;
pub use checkpoint::{Card, Checkpoint};
pub use classifier::Classifier;
pub use device::describe_device;
pub use embedder::Embedder;
pub use ops::{Precision, share_one_thread_pool};
pub use train::{Recipe, Trained, train};
