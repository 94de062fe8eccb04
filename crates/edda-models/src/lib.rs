//! Getting models onto this computer, and knowing that they are whole.

pub mod catalog;
mod checksum;
pub mod convert;
pub mod download;
mod shelf;

pub use catalog::Kind;
pub use shelf::{Installed, Shelf, default_home, recognise};
