use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use edda_core::{OrFixable, Progress, Result};
use sha2::{Digest, Sha256};

/// Progress on files is counted in these.
pub const MEGABYTE: u64 = 1_000_000;

/// Hashes what passes through it.
#[derive(Default)]
pub struct Checksum {
    hasher: Sha256,
    pub bytes: u64,
}

impl Checksum {
    pub fn of(path: &Path, progress: &Progress) -> Result<Self> {
        let mut checksum = Self::default();
        let file = File::open(path).or_fixable(|cause| format!("Cannot read {}: {cause}.", path.display()))?;
        checksum
            .copy(file, std::io::sink(), progress)?
            .or_fixable(|cause| format!("Cannot read {}: {cause}.", path.display()))?;
        Ok(checksum)
    }

    /// The inner error is the reader's or the writer's, for the caller to word.
    pub fn copy(
        &mut self,
        mut from: impl Read,
        mut to: impl Write,
        progress: &Progress,
    ) -> Result<std::io::Result<()>> {
        let mut buffer = vec![0; 1 << 20];
        loop {
            let count = match from.read(&mut buffer).and_then(|count| to.write_all(&buffer[..count]).map(|()| count)) {
                Ok(0) => return Ok(Ok(())),
                Ok(count) => count,
                Err(error) => return Ok(Err(error)),
            };
            self.hasher.update(&buffer[..count]);
            let before = self.bytes / MEGABYTE;
            self.bytes += count as u64;
            progress.advance((self.bytes / MEGABYTE - before) as usize)?;
        }
    }

    pub fn sha256(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }
}
