//! The rails' voltages and the supply's current.

use super::style;
use crate::gui::live::Live;
use bevy_egui::egui::{Color32, Ui};
use egui_plot::{HLine, Line, LineStyle};

const RAILS: [Color32; 5] = [
    style::ACCENT,
    style::GOOD,
    Color32::from_rgb(214, 150, 255),
    Color32::from_rgb(255, 150, 170),
    style::TEXT,
];

pub fn show(ui: &mut Ui, live: &Live) {
    let simulation = live.simulation();
    let (board, now, series) = (simulation.board(), simulation.now(), &live.view.present.logs.power);
    let names: Vec<String> =
        board.modules.iter().map(|module| module.label()).chain(["controller".into()]).collect();
    let colour = |rail: usize| RAILS[rail % RAILS.len()];
    ui.horizontal_wrapped(|ui| {
        for (rail, name) in names.iter().enumerate() {
            let volts = simulation.rails().voltage(now, rail).as_volts();
            ui.label(style::code(format!("{name}\u{a0}{volts:.3}\u{a0}V"), colour(rail)));
        }
    });
    let (height, nominal) = ((ui.available_height() - 30.0) / 2.0, board.supply.voltage.as_volts());
    let volts = style::strip_chart("volts", now, height).include_y(nominal).include_y(nominal - 0.2);
    volts.show_axes([false, true]).show(ui, |plot| {
        for (rail, name) in names.iter().enumerate() {
            plot.line(Line::new(name, series.points(1 + rail)).color(colour(rail)));
        }
    });
    let (drawn, limit) = (simulation.rails().supply_current(now), board.supply.limit);
    ui.label(style::code(format!("supply {:.3} A of {limit}", drawn.as_amps()), style::WARM));
    style::strip_chart("amps", now, ui.available_height()).include_y(0.0).show(ui, |plot| {
        let points = series.points(0);
        if points.iter().any(|[_, amps]| *amps > limit.as_amps() / 2.0) {
            plot.hline(
                HLine::new("limit", limit.as_amps()).color(style::BAD).style(LineStyle::dashed_dense()),
            );
        }
        plot.line(Line::new("current in A", points).color(style::WARM));
    });
}
