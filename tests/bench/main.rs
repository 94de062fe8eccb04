//! Times each use case, beside the peers where they are installed. Run it on an idle computer.

mod commands;
mod llm;
mod workbench;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Analyze,
    Train,
    Growth,
    Llm,
    Workbench,
}

#[derive(Parser)]
#[command(name = "./dev bench")]
pub struct Options {
    /// What to time [default: everything]
    parts: Vec<Part>,
    /// A CSV of paragraphs, with text, target and stance [default: made from the sample]
    #[arg(long)]
    long: Option<PathBuf>,
    /// The same, of single sentences
    #[arg(long)]
    short: Option<PathBuf>,
    /// A folder with the peers' classify.py and train.py, which print JSON lines of `peer` and `rows_per_s`
    #[arg(long)]
    peers: Option<PathBuf>,
    /// The Python that has the peers' packages
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// A natively built llama-server
    #[arg(long)]
    llama_server: Option<PathBuf>,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

pub type Rows = Vec<[String; 3]>;

fn main() {
    edda_app::start();
    // Cargo starts a benchmark in its package's folder, and paths are meant from the repository's.
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
    let options = Options::parse();
    let (long, short) = (rows(&options.long, 5), rows(&options.short, 1));
    let wanted = |part| options.parts.is_empty() || options.parts.contains(&part);
    println!("| Work | Edda | Peer | Ratio |\n|---|---|---|---|");
    if wanted(Part::Analyze) {
        commands::analyze(&options, &long, &short);
    }
    if wanted(Part::Train) {
        commands::train(&options, &long);
    }
    if wanted(Part::Growth) {
        commands::growth(&short);
    }
    if wanted(Part::Llm) {
        llm::steps(&options, &short);
    }
    if wanted(Part::Workbench) {
        workbench::queries(&short);
    }
}

/// A file's rows, or distinct ones made of so many of the sample's comments. Those labels mean nothing.
fn rows(file: &Option<PathBuf>, comments: usize) -> Rows {
    let read =
        |path: &PathBuf| csv::Reader::from_path(path).unwrap().into_records().map(Result::unwrap).collect::<Vec<_>>();
    if let Some(file) = file {
        return read(file).iter().map(|row| [0, 1, 2].map(|column| row[column].to_string())).collect();
    }
    let sample = read(&"docs/sample.csv".into());
    let row = |number: usize| {
        let text: Vec<_> = (0..comments).map(|place| &sample[(number + 7 * place) % sample.len()][3]).collect();
        [
            format!("{} ({number})", text.join(" ")),
            "congestion charge".into(),
            ["favor", "against", "neutral"][number % 3].into(),
        ]
    };
    (0..10_000).map(row).collect()
}

/// A line of the table. The ratio says how many times faster Edda is.
pub fn report(work: &str, edda: &str, peer: Option<(String, f64)>) {
    let (peer, ratio) = peer.map_or((String::new(), String::new()), |(peer, ratio)| (peer, format!("{ratio:.1}x")));
    println!("| {work} | {edda} | {peer} | {ratio} |");
}
