//! A number and a unit, as people type them.

/// A unit's spelling and its size in the quantity's own unit.
pub(super) type Unit = (&'static str, f64);

/// Splits `6 mm` into its number and the size of its unit.
pub(super) fn parse(text: &str, units: &[Unit], example: &str) -> Result<(f64, f64), String> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    // Keyboards give two different micro signs and two different omegas.
    let unit = text[number.len()..]
        .replace(['µ', 'μ'], "u")
        .replace(['\u{3a9}', '\u{2126}'], "ohm")
        .replace("ohms", "ohm");
    let number = number.trim_end();
    let value = match number.parse::<f64>() {
        Ok(value) if value.is_finite() => value,
        _ if number.contains(',') => {
            return Err(format!(
                "the comma in `{text}` could mark decimals or thousands; write a point, or nothing"
            ));
        }
        _ => return Err(format!("`{text}` is not a number and a unit, such as `{example}`")),
    };
    if unit.is_empty() {
        return Err(format!("`{text}` needs a unit, as in `{example}`"));
    }
    // Case is free, except where it tells milli from mega.
    let exact = units.iter().find(|(name, _)| *name == unit);
    let mut loose = units.iter().filter(|(name, _)| name.eq_ignore_ascii_case(&unit));
    match (exact, loose.next(), loose.next()) {
        (Some(&(_, size)), ..) | (None, Some(&(_, size)), None) => Ok((value, size)),
        _ => {
            let names: Vec<&str> = units.iter().map(|unit| unit.0).collect();
            Err(format!("`{unit}` is not a unit for this; use {}", names.join(", ")))
        }
    }
}

/// Writes `value` in the largest of `units` (smallest first) that leaves it at least 1.
pub(super) fn show(value: f64, units: &[Unit], decimals: usize) -> String {
    let fitting = units.iter().rfind(|(_, size)| value.abs() >= *size);
    let own = units.iter().find(|(_, size)| value == 0.0 && *size == 1.0);
    let (name, size) = fitting.or(own).unwrap_or(&units[0]);
    format!("{} {name}", trimmed(value / size, decimals))
}

/// A number with at most `decimals` places and no trailing zeros.
pub fn trimmed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    let text = if decimals == 0 { &text } else { text.trim_end_matches('0').trim_end_matches('.') };
    if text == "-0" { "0" } else { text }.to_owned()
}
