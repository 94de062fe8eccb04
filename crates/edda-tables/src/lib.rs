//! From an analyst's file to rows, and from rows to a file.

mod dates;
mod formula;
mod header;
mod mapping;
mod names;
mod read;
mod records;
mod table;
#[cfg(test)]
mod tests;
mod write;

pub use mapping::{Mapping, NamedColumns, TextColumn};
pub use records::{Answer, Problem, Record, Survey};
pub use table::{Column, Layout, Row, Table};
pub use write::{Writer, write_whole};
