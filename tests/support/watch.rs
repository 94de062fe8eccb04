//! Watching what a run leaves behind, and where it reaches.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Desk;

/// A word that is in the test's texts and nowhere else.
pub const MARKER: &str = "zebrafinch";

impl Desk {
    /// Points every place where a program might keep something into this desk.
    pub fn confine(&self, command: &mut Command) {
        for name in
            ["HOME", "TMPDIR", "SQLITE_TMPDIR", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"]
        {
            fs::create_dir_all(self.path("user").join(name)).unwrap();
            command.env(name, self.path("user").join(name));
        }
    }

    /// The files under this desk that hold a word, in UTF-8 or UTF-16, in order. Models are passed over.
    pub fn files_with(&self, word: &str) -> Vec<String> {
        let spellings = [word.as_bytes().to_vec(), word.encode_utf16().flat_map(u16::to_le_bytes).collect()];
        let holds = |path: &PathBuf| {
            let bytes = fs::read(path).unwrap_or_default();
            spellings.iter().any(|word| bytes.windows(word.len()).any(|run| run[0] == word[0] && run == word))
        };
        let files = files_under(&self.path("")).into_iter().filter(|path| !path.starts_with(self.home.join("models")));
        let mut found: Vec<_> =
            files.filter(holds).map(|path| path.strip_prefix(self.path("")).unwrap().display().to_string()).collect();
        found.sort();
        found
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(
            |path| if path.is_dir() { files_under(&path) } else { Vec::from_iter(path.is_file().then_some(path)) },
        )
        .collect()
}

/// The options with which strace adds every attempt to reach an address, by a program or its children, to `log`.
#[cfg(target_os = "linux")]
pub fn strace_options(log: &Path) -> Vec<String> {
    let options = "-f -qq --seccomp-bpf -e signal=none -e trace=socket,connect,bind,execve -A -o".split(' ');
    options.map(String::from).chain([log.display().to_string()]).collect()
}
