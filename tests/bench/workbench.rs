//! What the window asks of a project with 200,000 judged rows. The verdicts are made up, since only
//! the store is timed.

use std::path::Path;
use std::time::Instant;

use edda_app::store::{Breakdown, Filter, Sort, SortBy};
use edda_app::workbench::Workbench;
use edda_core::{Label, Probabilities, Result, Stance, Verdict};

use crate::report;

const ROWS: usize = 200_000;
/// Left in the build folder, so that it can be opened in the window too.
const PROJECT: &str = "target/tmp/large.edda";

fn timed<T>(work: &str, run: impl FnOnce() -> Result<T>) -> T {
    let began = Instant::now();
    let outcome = run().unwrap();
    report(&format!("{ROWS} rows: {work}"), &format!("{} ms", began.elapsed().as_millis()), None);
    outcome
}

fn make_project(bench: &Workbench, texts: &[[String; 3]]) {
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    let mut writer = csv::Writer::from_path(file.path()).unwrap();
    writer.write_record(["id", "district", "date", "text"]).unwrap();
    for row in 0..ROWS {
        let date = format!("2026-{:02}-{:02}", 1 + row * 12 / ROWS, 1 + row % 28);
        writer
            .write_record([
                row.to_string(),
                format!("Ward {}", row % 9),
                date,
                format!("{} ({row})", texts[row % texts.len()][0]),
            ])
            .unwrap();
    }
    writer.flush().unwrap();
    std::fs::remove_file(PROJECT).ok();
    bench.create(Path::new(PROJECT), &Default::default()).unwrap();
    let preview = timed("preview the file", || bench.preview(file.path(), &Default::default()));
    timed("list its problems", || bench.check(file.path(), &preview.layout, &preview.mapping));
    timed("import it", || bench.import(file.path(), &preview.layout, &preview.mapping, ""));
    timed("add a target", || bench.set_targets(4, &["congestion charge".into()]));

    let (project, origin) = (bench.project().unwrap(), serde_json::json!("made up"));
    project.show(&origin).unwrap();
    for ids in project.all_row_ids(&Filter::default()).unwrap().chunks(10_000) {
        let pairs: Vec<_> = project.rows(ids).unwrap().into_iter().map(|row| row.pair).collect();
        let verdict = |id: &u32| {
            Verdict::of(Probabilities::normalised([101, 89, 53].map(|prime| (1 + id % prime) as f32), Some(0.5)))
        };
        project.save_findings(&origin, &pairs, &ids.iter().map(verdict).collect::<Vec<_>>()).unwrap();
    }
    bench.close().unwrap();
}

pub fn queries(texts: &[[String; 3]]) {
    let bench = Workbench::new().unwrap();
    make_project(&bench, texts);
    // As the window does: the count, a page and the chart, side by side.
    let view = |filter: Filter| {
        std::thread::scope(|scope| {
            let shares = scope.spawn(|| bench.project()?.shares(&Filter { stance: None, ..filter.clone() }, None));
            let count = scope.spawn(|| bench.project()?.count(&filter));
            assert!(!bench.page(&filter, Sort::default(), 0, 100)?.is_empty());
            count.join().unwrap().and(shares.join().unwrap())
        })
    };
    let (all, district) = (Filter::default, Breakdown::Column(2));
    timed("open", || {
        bench.open(Path::new(PROJECT), &Default::default()).and_then(|()| bench.overview()).and_then(|_| view(all()))
    });
    for (name, by, offset) in [
        ("in order", SortBy::Record, ROWS - 100),
        ("by sureness", SortBy::Confidence, ROWS / 2),
        ("by stance", SortBy::Stance, ROWS - 100),
    ] {
        timed(&format!("scroll far, {name}"), || {
            bench.page(&all(), Sort { by, descending: false }, offset as u32, 100)
        });
    }
    timed("filter by stance", || view(Filter { stance: Some(Stance::Against), ..all() }));
    timed("chart by district", || bench.project()?.shares(&all(), Some(district)));
    timed("chart by month", || bench.project()?.shares(&all(), Some(Breakdown::Month)));
    // A click on a bar leaves the chart as it is.
    let ward = Filter { group: Some((district, "Ward 3".into())), ..all() };
    timed("filter by district", || bench.page(&ward, Sort::default(), 0, 100).and(bench.project()?.count(&ward)));
    for search in ["the", "people sho"] {
        timed(&format!("search \"{search}\""), || view(Filter { search: search.into(), ..all() }));
    }
    timed("choose rows to review", || bench.review_queue(None, &[]));
    timed("save a label", || bench.project()?.correct(7, Some(Label::Favor)));
    let folder = tempfile::tempdir().unwrap();
    timed("export as CSV", || bench.export(&all(), &folder.path().join("out.csv")));
}
