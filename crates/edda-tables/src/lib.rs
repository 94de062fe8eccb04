//! From an analyst's file to rows, and from rows to a file.

mod dates;
mod footer;
mod formula;
mod header;
mod limits;
mod mapping;
mod names;
mod read;
mod records;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod write;

pub use dates::{Order as DateOrder, parse as parse_date};
pub use mapping::{Mapping, NamedColumns, TextColumn};
pub use records::{Answer, Problem, Record, Survey, parse_weight};
pub use stream::StreamedRow;
pub use table::{Column, Layout, Row, Table};
pub use write::{Writer, json_line, write_whole};
