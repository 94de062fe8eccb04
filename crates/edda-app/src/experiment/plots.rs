//! A grid's results as SVG: scores by arm, scores by the amount of generated data, and the t-SNE maps.

use std::ops::Range;
use std::path::Path;

use edda_core::Result;
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::Grid;
use super::tables::Cell;
use crate::Variety;

type Page<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const FONT: (&str, u32) = ("sans-serif", 16);
/// Told apart with any kind of colour vision.
const COLOURS: [RGBColor; 5] = [
    RGBColor(36, 101, 176),
    RGBColor(232, 145, 45),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(90, 90, 90),
];

pub(super) fn write(grid: &Grid, cells: &[Cell], folder: &Path) -> Result<()> {
    let save = |name: String, title: &str, height: usize, draw: &dyn Fn(&Page) -> Result<()>| {
        let mut svg = String::new();
        {
            let page = SVGBackend::with_string(&mut svg, (800, height as u32)).into_drawing_area();
            page.fill(&WHITE)?;
            draw(&page.margin(12, 12, 12, 28).titled(title, ("sans-serif", 22))?)?;
            page.present()?;
        }
        edda_tables::write_whole(&folder.join(name + ".svg"), svg.as_bytes())
    };
    let (recipe, arms) = (&grid.recipe, &grid.recipe.arms);
    for (split, cells) in cells.iter().into_group_map_by(|cell| cell.split) {
        let (name, title) = (|kind| recipe.file_name(kind, split, None), &grid.splits[split].name);
        let named = cells.iter().rev().map(|cell| (arms[cell.arm].name.as_str(), *cell)).collect_vec();
        save(name("scores"), title, 110 + 32 * cells.len(), &|page| by_arm(page, &named))?;
        let series = cells.iter().filter_map(|cell| Some((arms[cell.arm].series()?, *cell))).collect_vec();
        if !series.is_empty() {
            save(name("amounts"), title, 480, &|page| by_amount(page, &series))?;
        }
    }
    grid.varieties.iter().try_for_each(|(split, arm, variety)| {
        let title = format!("{}: {}", grid.splits[*split].name, arms[*arm].name);
        save(recipe.file_name("map", *split, Some(*arm)), &title, 720, &|page| map(page, variety))
    })
}

fn by_arm(page: &Page, cells: &[(&str, &Cell)]) -> Result<()> {
    let longest = cells.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(50);
    let mut chart = ChartBuilder::on(page)
        .x_label_area_size(44)
        .y_label_area_size(20 + 8 * longest as u32)
        .build_cartesian_2d(around(cells.iter().flat_map(|(_, cell)| bar(cell))), -0.5..cells.len() as f64 - 0.5)?;
    // Ticks also fall between the rows.
    let name = |at: &f64| {
        cells
            .get(at.round() as usize)
            .filter(|_| (at - at.round()).abs() < 0.01)
            .map_or(String::new(), |(name, _)| name.to_string())
    };
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().light_line_style(TRANSPARENT).y_labels(cells.len() + 1).y_label_formatter(&name);
    mesh.label_style(FONT).x_desc("F1, with one standard deviation over seeds").draw()?;
    chart.draw_series(cells.iter().zip(0..).map(|((_, cell), at)| {
        let [low, high] = bar(cell);
        ErrorBar::new_horizontal(f64::from(at), low, cell.mean, high, COLOURS[0].filled(), 10)
    }))?;
    Ok(())
}

fn by_amount(page: &Page, cells: &[((&str, u32), &Cell)]) -> Result<()> {
    let most = cells.iter().map(|((_, amount), _)| *amount).max().unwrap_or(0);
    let mut chart = ChartBuilder::on(page)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(0..most + most / 20 + 1, around(cells.iter().flat_map(|(_, cell)| bar(cell))))?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(FONT)
        .x_desc("Generated rows")
        .y_desc("F1")
        .draw()?;
    for (series, colour) in cells.chunk_by(|((a, _), _), ((b, _), _)| a == b).zip(COLOURS.into_iter().cycle()) {
        let points = series.iter().map(|((_, amount), cell)| (*amount, cell.mean)).sorted_by_key(|(amount, _)| *amount);
        chart
            .draw_series(LineSeries::new(points, colour.stroke_width(2)))?
            .label(series[0].0.0)
            .legend(move |at| Circle::new(at, 4, colour.filled()));
        chart.draw_series(series.iter().map(|((_, amount), cell)| {
            let [low, high] = bar(cell);
            ErrorBar::new_vertical(*amount, low, cell.mean, high, colour.filled(), 8)
        }))?;
    }
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(FONT)
        .background_style(WHITE)
        .border_style(BLACK.mix(0.3))
        .draw()?)
}

fn map(page: &Page, variety: &Variety) -> Result<()> {
    let places = variety.map.iter().map(|point| (point.generated, (f64::from(point.x), f64::from(point.y))));
    let (across, up) = (around(places.clone().map(|(_, (x, _))| x)), around(places.clone().map(|(_, (_, y))| y)));
    let mut chart = ChartBuilder::on(page).build_cartesian_2d(across, up)?;
    for (generated, name, colour) in [(false, "Training texts", COLOURS[1]), (true, "Generated", COLOURS[0])] {
        let dots = places
            .clone()
            .filter(|(is, _)| *is == generated)
            .map(|(_, at)| Circle::new(at, 3, colour.mix(0.6).filled()));
        chart.draw_series(dots)?.label(name).legend(move |at| Circle::new(at, 4, colour.filled()));
    }
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font(FONT)
        .background_style(WHITE)
        .border_style(BLACK.mix(0.3))
        .draw()?)
}

fn bar(cell: &Cell) -> [f64; 2] {
    [-1.0, 1.0].map(|side| cell.mean + side * cell.spread.unwrap_or(0.0))
}

/// A range that holds these values with room to spare.
fn around(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.minmax().into_option().unwrap_or_default();
    let margin = 0.5 + (high - low) / 12.0;
    low - margin..high + margin
}
