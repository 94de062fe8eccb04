//! Progress, questions and Ctrl-C, all on standard error.

use std::collections::HashSet;
use std::io::{IsTerminal, stderr, stdin};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use edda_app::Edda;
use edda_core::{Progress, Result, Status};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(100);
/// Into a file or a pipe, progress is a line this often.
const LOG_EVERY: Duration = Duration::from_secs(30);

pub struct Terminal {
    progress: Progress,
}

impl Terminal {
    /// The first Ctrl-C cancels the job, which then removes its unfinished output. A second one exits.
    pub fn new() -> Self {
        let progress = Progress::default();
        let cancel = progress.clone();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
                tokio::signal::ctrl_c().await?;
                cancel.cancel();
                tokio::signal::ctrl_c().await.map(|()| std::process::exit(1))
            })
        });
        Self { progress }
    }

    pub fn watch<T>(&self, job: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
        let (finished, waiting) = mpsc::channel::<()>();
        let outcome = std::thread::scope(|scope| {
            scope.spawn(move || {
                let (bar, mut logged) = (ProgressBar::new(0), Instant::now());
                while waiting.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                    let status = self.progress.status();
                    draw(&bar, &status);
                    if bar.is_hidden() && logged.elapsed() > LOG_EVERY {
                        eprintln!("{} {}", status.stage, counts(&status));
                        logged = Instant::now();
                    }
                }
                bar.finish_and_clear();
            });
            let _finished = finished;
            job(&self.progress)
        });
        let (notices, mut said) = (self.progress.take_notices(), HashSet::new());
        outcome
            .inspect(|_| notices.iter().filter(|notice| said.insert(*notice)).for_each(|notice| eprintln!("{notice}")))
    }

    /// Asks whether to download a model, if someone is there to answer.
    pub fn may_fetch(&self, edda: &Edda, name: &str) -> bool {
        if !stdin().is_terminal() || !stderr().is_terminal() {
            return false;
        }
        let size =
            edda.models().into_iter().find(|model| model.name == name).and_then(|model| model.download_mb).unwrap_or(0);
        eprint!("This needs the model {name}. Download it from huggingface.co ({size} MB)? No text is sent. [y/N] ");
        stdin()
            .lines()
            .next()
            .is_some_and(|line| line.is_ok_and(|line| ["y", "yes"].contains(&line.trim().to_lowercase().as_str())))
    }
}

fn draw(bar: &ProgressBar, status: &Status) {
    let template = if status.total == 0 { "{prefix} {spinner}" } else { "{prefix} {bar:30} {msg}" };
    bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.set_prefix(status.stage.clone());
    bar.set_message(counts(status));
    bar.set_length(status.total.into());
    bar.set_position(status.done.into());
}

fn counts(status: &Status) -> String {
    let left =
        status.seconds_left.map(|seconds| format!(", {} left", HumanDuration(Duration::from_secs(seconds.into()))));
    if status.total == 0 {
        String::new()
    } else {
        format!("{}/{}{}", status.done, status.total, left.unwrap_or_default())
    }
}
