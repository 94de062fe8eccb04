pub mod tiny_encoder;
pub mod watch;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use edda_app::store::{Passphrase, Project};
use edda_core::Progress;
use edda_models::{catalog, download};
use tempfile::TempDir;

pub const EDDA: &str = env!("CARGO_BIN_EXE_edda");
pub const LLM: &str = "smollm2-135m";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// A catalog model as it is published, downloaded the first time.
pub fn published(name: &str) -> PathBuf {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let (_turn, folder) = (ONE_AT_A_TIME.lock(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("published").join(name));
    fs::create_dir_all(&folder).unwrap();
    download::fetch(&download::hub(), catalog::find(name).unwrap(), &folder, &Progress::default()).unwrap();
    folder
}

/// A home with the test models, and beside them `tiny.safetensors`, a classifier for the tiny encoder's rows.
static STOCK: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stock");
    fs::remove_dir_all(&folder).ok();
    let desk = Desk::bare();
    tiny_encoder::write(&desk.path("tiny"), "deberta-v2");
    desk.write_labelled("labelled.csv");
    desk.ok("models add tiny");
    for name in [LLM, "minilm"] {
        desk.ok(&format!("models add '{}'", published(name).display()));
    }
    desk.ok("train labelled.csv --base tiny --project p.edda --name tiny --epochs 30 --learning-rate 0.005");
    desk.ok("classifiers export tiny --project p.edda -o home/tiny.safetensors");
    fs::rename(desk.path("home"), &folder).unwrap();
    folder
});

pub fn test_gguf() -> PathBuf {
    STOCK.join("models").join(LLM).join("model.gguf")
}

/// A folder to work in, with its own `EDDA_HOME`.
pub struct Desk {
    folder: TempDir,
    pub home: PathBuf,
}

impl Desk {
    pub fn bare() -> Self {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Self { home: folder.path().join("home"), folder }
    }

    /// With the test models, `tiny.safetensors` and `labelled.csv`.
    pub fn new() -> Self {
        let desk = Self::bare();
        for model in STOCK.join("models").read_dir().unwrap().flatten() {
            let twin = desk.home.join("models").join(model.file_name());
            fs::create_dir_all(&twin).unwrap();
            for file in model.path().read_dir().unwrap().flatten() {
                fs::hard_link(file.path(), twin.join(file.file_name())).unwrap();
            }
        }
        fs::copy(STOCK.join("tiny.safetensors"), desk.path("tiny.safetensors")).unwrap();
        desk.write_labelled("labelled.csv");
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn project(&self, name: &str) -> Project {
        Project::open(&self.path(name), &Passphrase::default()).unwrap()
    }

    fn write_labelled(&self, name: &str) {
        let rows = tiny_encoder::rows().iter().map(|row| row.join(",") + "\n").collect::<String>();
        self.write(name, format!("text,target,stance\n{rows}"));
    }

    /// Arguments are split at spaces, except within single quotes.
    pub fn command(&self, arguments: &str) -> Command {
        let pieces = arguments.split('\'').enumerate();
        let arguments = pieces
            .flat_map(|(place, piece)| if place % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() });
        let mut command = Command::new(EDDA);
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .env("EDDA_HOME", &self.home)
            .env_remove("EDDA_PASSPHRASE");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    pub fn ok(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "edda {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Asserts that a command ends with status 2, and says each of `causes`.
    pub fn refuses(&self, arguments: &str, causes: &[&str]) {
        let output = self.run(arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "edda {arguments}: {said}");
        assert!(causes.iter().all(|cause| said.contains(cause)), "edda {arguments}: {said}");
    }
}

pub type Record = HashMap<String, String>;

pub fn records(csv: impl AsRef<[u8]>) -> Vec<Record> {
    csv::Reader::from_reader(csv.as_ref()).deserialize().map(Result::unwrap).collect()
}

/// Asserts that a row's rationale is a rule for its verdict, and that its evidence is a short part of `text`.
pub fn assert_explained(row: &Record, text: &str) {
    let ending = format!(") then (attitude is {})", row["predicted_stance"]);
    let reason = row["rationale"].strip_prefix("If (").and_then(|rule| rule.strip_suffix(&ending));
    assert!(reason.is_some_and(|reason| reason.len() > 20 && !reason.contains(['(', ')', '\n'])), "{row:?}");
    assert!(text.contains(&row["evidence"]) && row["evidence"].len() <= 240, "{row:?}");
    assert_eq!(row["evidence"].is_empty(), row["predicted_stance"] == "neutral", "{row:?}");
}
