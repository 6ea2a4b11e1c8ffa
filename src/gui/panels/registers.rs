//! An expander's registers, bit by bit.

use super::style;
use crate::{gui::live::Live, units::Time};
use bevy_egui::egui::{Align2, FontId, Rect, Sense, Ui, vec2};

/// How long a changed bit stands out, in simulated time, so that it stays while the board is paused.
const FRESH: Time = Time::ms(1500);

pub fn show(ui: &mut Ui, live: &Live, module: &mut usize) {
    let simulation = live.simulation();
    let changes = &live.view.present.logs.changes;
    let fresh = |module: usize, register: usize| {
        let change = changes.get(module).and_then(|changes| changes.get(register));
        change.filter(|change| simulation.now() < change.at + FRESH).map_or(0, |change| change.bits)
    };
    ui.horizontal_wrapped(|ui| {
        for (index, wired) in simulation.board().modules.iter().enumerate() {
            let has_changed =
                (0..changes.get(index).map_or(0, Vec::len)).any(|register| fresh(index, register) != 0);
            ui.selectable_value(
                module,
                index,
                style::code(wired.label(), if has_changed { style::WARM } else { style::TEXT }),
            );
        }
    });
    let Some(chip) = simulation.expander(*module) else { return *module = 0 };
    let registers = chip.registers();
    // The list begins at its end, where the pins are.
    style::rows(ui, style::log(), registers.len(), |ui, index| {
        let (register, changed) = (registers[index], fresh(*module, index));
        let colour = if changed == 0 { style::TEXT } else { style::WARM };
        ui.label(style::code(format!("{:8} {:02x}", register.name, register.value), colour));
        let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), style::ROW), Sense::hover());
        for (bit, name) in register.bits.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let size = vec2(row.width() / 8.0, row.height());
            let cell = Rect::from_min_size(row.min + vec2(size.x * (7 - bit) as f32, 0.0), size).shrink(1.0);
            let (fill, ink) = match (register.value >> bit & 1, changed >> bit & 1) {
                (1, 1) => (style::WARM, style::WELL),
                (_, 1) => (style::WARM.gamma_multiply(0.25), style::WARM),
                (1, _) => (style::SELECTED, style::TEXT),
                _ => (style::WELL, style::FAINT),
            };
            ui.painter().rect_filled(cell, 2.0, fill);
            // Names as long as MIRROR shrink to fit a narrow panel.
            let font = FontId::proportional((1.4 * cell.width() / name.len() as f32).clamp(6.0, 9.5));
            ui.painter_at(cell).text(cell.center(), Align2::CENTER_CENTER, name, font, ink);
        }
    });
}
