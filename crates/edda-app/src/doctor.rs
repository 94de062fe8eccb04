//! Trying each part of an installation on sentences of our own.

use edda_core::{Pair, Progress, Result, Stance, fixable};
use edda_store::Project;

use crate::{Choice, Edda, Engine};

const CASES: [(&str, Stance); 2] = [
    ("The night bus is a wonderful service. Please keep it.", Stance::Favor),
    ("The night bus is a waste of money. Scrap it.", Stance::Against),
];

impl Edda {
    /// Each part by name, with how it did.
    pub fn self_test(&self, choice: &Choice, progress: &Progress) -> Vec<(&'static str, Result<()>)> {
        progress.begin("Testing", 0);
        let pairs = CASES.map(|(text, _)| Pair::new(text, "night bus"));
        let judge = |engine| {
            self.analyst(&Choice { engine, ..choice.clone() }, false, None)?.judge(None, &pairs, &progress.quiet())
        };
        let classifier = judge(Engine::Fast).and_then(|verdicts| {
            let is_right = verdicts.iter().zip(CASES).all(|(verdict, (_, stance))| verdict.stance() == Some(stance));
            is_right
                .then_some(())
                .ok_or_else(|| fixable!("It got two plain sentences wrong. Run `edda models verify`."))
        });
        vec![("Encrypted projects", encryption()), ("Classifier", classifier), ("LLM", judge(Engine::Llm).map(drop))]
    }

    pub fn home(&self) -> &std::path::Path {
        &self.home
    }
}

fn encryption() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("test.edda");
    Project::open_or_create(&path, &String::from("test").into())?;
    Project::open(&path, &Default::default())
        .err()
        .map(drop)
        .ok_or_else(|| fixable!("A project opens without its passphrase."))
}

/// Those of the processor's extensions that Edda has faster code for.
pub fn processor_features() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    macro_rules! present {
        () => { present!("avx2", "fma", "avxvnni", "avx512f", "avx512vnni") };
        ($($name:tt),+) => { [$(($name, std::arch::is_x86_feature_detected!($name))),+] };
    }
    #[cfg(target_arch = "aarch64")]
    macro_rules! present {
        () => { present!("neon", "dotprod", "i8mm") };
        ($($name:tt),+) => { [$(($name, std::arch::is_aarch64_feature_detected!($name))),+] };
    }
    present!().into_iter().filter_map(|(name, is_present)| is_present.then_some(name)).collect()
}
