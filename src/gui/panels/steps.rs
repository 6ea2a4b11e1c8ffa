//! The opened scenario's steps, and after them the recording's.

use super::style;
use crate::{
    gui::{
        live::Live,
        workbench::{driver::Command, recording::spell_step},
    },
    input::printable,
    scenario::Verdict,
    units::Time,
};
use bevy_egui::egui::{Button, Color32, Key, ScrollArea, TextEdit, Ui};
use std::path::Path;

#[derive(Default)]
pub struct Form {
    file: String,
    /// The row that the list was last scrolled to.
    followed: usize,
}

pub fn show(ui: &mut Ui, live: &mut Live, form: &mut Form) {
    if file_row(ui, "Open", &mut form.file, "a scenario file; or drop one on the window") {
        live.send(Command::Open(live.view.source.playing(Path::new(form.file.trim()))));
    }
    if file_row(ui, "Save", &mut live.save_as, "a file for the recording") {
        live.save();
    }
    let (view, runner) = (&live.view, &live.view.present.runner);
    let steps = &runner.scenario.steps;
    let last_begun = view.present.script.began.len().saturating_sub(1);
    let (current, state, colour) = match view.present.verdict() {
        Some(Verdict::Passed) => (steps.len(), "passed", style::GOOD),
        Some(Verdict::Failed(failure)) => (failure.step, "failed", style::BAD),
        Some(Verdict::Invalid(_)) => (last_begun, "cannot go on", style::BAD),
        None if view.present.script.was_taken_over() => (last_begun, "taken over", style::FAINT),
        None => (last_begun, "playing", style::ACCENT),
    };
    let recorded = view
        .recording
        .entries()
        .iter()
        .map(|entry| (entry.at, entry.comment.as_ref().unwrap_or(&entry.step), false));
    let mut recorded: Vec<_> =
        recorded.chain(view.expectations.iter().map(|(at, text)| (*at, text, true))).collect();
    recorded.sort_by_key(|(at, ..)| *at);
    if !steps.is_empty() {
        ui.horizontal_wrapped(|ui| {
            ui.colored_label(colour, state);
            ui.label(printable(runner.scenario.name()));
        });
    } else if recorded.is_empty() {
        ui.weak("All that you do is recorded. To add an expectation, click an LED or a serial line in the lower panel, or Ctrl-click a square.");
    }
    let mut area = ScrollArea::vertical();
    let followed = if current == steps.len() { current + recorded.len() } else { current + 3 };
    if std::mem::replace(&mut form.followed, followed) != followed {
        area = area.vertical_scroll_offset((followed as f32 * style::ROW - ui.available_height()).max(0.0));
    }
    style::rows(ui, area, steps.len() + recorded.len(), |ui, index| {
        if let Some(step) = steps.get(index) {
            let (sign, colour) = match index.cmp(&current) {
                std::cmp::Ordering::Less => ("✔", style::TEXT),
                std::cmp::Ordering::Equal => (if view.present.has_failed() { "✖" } else { "▶" }, colour),
                std::cmp::Ordering::Greater => ("", style::FAINT),
            };
            return row(
                ui,
                live,
                sign,
                view.present.script.began.get(index).copied(),
                &spell_step(&step),
                colour,
            );
        }
        let (at, text, is_expectation) = recorded[index - steps.len()];
        if !is_expectation {
            row(ui, live, "⏺", Some(at), text, style::WARM);
        } else if ui
            .add_sized([16.0, style::ROW], Button::new("🗑").frame(false))
            .on_hover_text("Remove")
            .clicked()
        {
            live.send(Command::ToggleExpectation(at, text.clone()));
        } else {
            ui.label(style::code(format!("expect: {{ {text} }}"), style::ACCENT));
        }
    });
}

/// A step, which a click goes back to if it has begun.
fn row(ui: &mut Ui, live: &Live, sign: &str, began: Option<Time>, text: &str, colour: Color32) {
    let sign_colour = if sign == "✔" { style::GOOD } else { colour };
    ui.add_sized([16.0, style::ROW], bevy_egui::egui::Label::new(style::code(sign, sign_colour)));
    if let (true, Some(began)) = (ui.selectable_label(false, style::code(text, colour)).clicked(), began) {
        live.send(Command::Seek(began));
    }
}

/// Says whether the button was clicked, or Enter was pressed in the field.
fn file_row(ui: &mut Ui, verb: &str, file: &mut String, hint: &str) -> bool {
    let row = ui.horizontal(|ui| {
        let clicked = ui.add_sized([50.0, 21.0], Button::new(verb)).clicked();
        let field = ui.add(TextEdit::singleline(file).hint_text(hint).desired_width(f32::INFINITY));
        clicked || (field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)))
    });
    row.inner && !file.trim().is_empty()
}
