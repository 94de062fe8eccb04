//! How much Edda takes in. `docs/files.md` states these.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use edda_core::{Error, Result, fixable};

pub const FILE: u64 = 2_000_000_000;
/// Workbooks, JSON documents and folders are read whole, and take many times their size in memory.
pub const UNSTREAMED_FILE: u64 = 200_000_000;
/// What a workbook, DOCX or PDF unpacks to.
pub const UNPACKED: u64 = 1_000_000_000;
pub const ROWS: u32 = 5_000_000;
pub const COLUMNS: usize = 5_000;
pub const ROW: u64 = 32_000_000;
pub const CELL: usize = 1_000_000;
pub const NESTING: usize = 64;

/// `what` ends a sentence such as "It has ...".
pub fn exceeded(place: impl Display, what: impl Display) -> Error {
    fixable!("{place} has {what}, which is past the limit. Split it, or export less.")
}

/// Counts what a file's packed parts really unpack to, whatever they claim.
pub struct Unpacking<'a> {
    path: &'a Path,
    left: u64,
}

impl<'a> Unpacking<'a> {
    pub fn of(path: &'a Path) -> Self {
        Self { path, left: UNPACKED }
    }

    /// A part that is broken is left for the file's own reader to report.
    pub fn count(&mut self, part: impl Read) -> Result<()> {
        let mut part = part.take(self.left);
        std::io::copy(&mut part, &mut std::io::sink()).ok();
        self.left = part.limit();
        if self.left == 0 { Err(exceeded(self.path.display(), "more than 1 GB when unpacked")) } else { Ok(()) }
    }

    /// Every part of the file, if it is a ZIP archive.
    pub fn count_archive(mut self) -> Result<()> {
        let Some(mut archive) = std::fs::File::open(self.path).ok().and_then(|file| zip::ZipArchive::new(file).ok())
        else {
            return Ok(());
        };
        (0..archive.len()).try_for_each(|index| archive.by_index(index).map_or(Ok(()), |part| self.count(part)))
    }
}
