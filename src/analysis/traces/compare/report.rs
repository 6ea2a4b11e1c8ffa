//! A comparison as text and as JSON.

use super::{Comparison, Difference, Timing};
use crate::{analysis::traces::counted, input::printable, units::Time};
use serde_json::{Value, json};
use std::fmt::{self, Write};

const MOST_LISTED: usize = 8;

impl Comparison {
    fn write_differences(&self, text: &mut String) -> fmt::Result {
        let Some((first, rest)) = self.differences.split_first() else {
            let timing = if self.passes() {
                "✓ the traces mean the same"
            } else {
                "× the traces mean the same, but their timing differs"
            };
            return writeln!(text, "{timing}");
        };
        let (side, other) = (first.side, 1 - first.side);
        writeln!(text, "× {}, at {}", first.message, first.at[side].stamp())?;
        let names = &self.names;
        writeln!(
            text,
            "  when           {} in {}, {} in {}",
            first.at[side].stamp(),
            names[side],
            first.at[other].stamp(),
            names[other]
        )?;
        for (name, lines) in names.iter().zip(&self.context).filter(|(_, lines)| !lines.is_empty()) {
            writeln!(text, "  before it, in {name}")?;
            lines.iter().try_for_each(|(at, line)| writeln!(text, "  {:>12}   {line}", at.stamp()))?;
        }
        self.culprits.iter().try_for_each(|culprit| writeln!(text, "  likely cause   {culprit}"))?;
        if !rest.is_empty() {
            writeln!(
                text,
                "  {} in all; the next, by the clock of {}",
                counted(self.differences.len(), "difference"),
                names[side]
            )?;
        }
        let mut listed: Vec<&Difference> = rest.iter().take(MOST_LISTED).collect();
        listed.sort_by_key(|difference| difference.at[side]);
        for difference in listed {
            writeln!(text, "  {:>12}   {}", difference.at[side].stamp(), difference.message)?;
        }
        if rest.len() > MOST_LISTED {
            writeln!(text, "                 and {} more", rest.len() - MOST_LISTED)?;
        }
        Ok(())
    }

    fn write_timing(&self, text: &mut String) -> fmt::Result {
        let [a, b] = &self.names;
        let width = a.chars().count().max(b.chars().count()).max(10) + 2;
        if !self.timing.is_empty() {
            writeln!(text, "\n  {:<18}{a:>width$}{b:>width$}{:>10}", "timing", "change")?;
        }
        for figure in &self.timing {
            let change = figure.change().map_or("-".into(), |change| format!("{change:+.1} %"));
            write!(
                text,
                "  {:<18}{:>width$}{:>width$}{change:>10}",
                figure.name,
                figure.shown(0),
                figure.shown(1)
            )?;
            match self.tolerance.filter(|_| self.breaks_tolerance(figure)) {
                Some(tolerance) => writeln!(text, "   × beyond {tolerance} %")?,
                None => writeln!(text)?,
            }
        }
        Ok(())
    }

    pub fn to_json(&self) -> Value {
        let difference = |found: &Difference| {
            let squares: Vec<String> = found.squares.iter().map(ToString::to_string).collect();
            json!({ "t_ns": found.at.map(Time::as_ns), "kind": found.kind, "message": found.message, "squares": squares })
        };
        let figure = |figure: &Timing| {
            json!({
                "name": figure.name,
                "unit": if figure.is_rate { "Hz" } else { "s" },
                "values": figure.values,
                "change_percent": figure.change(),
                "within_tolerance": !self.breaks_tolerance(figure),
            })
        };
        let lines = |lines: &Vec<(Time, String)>| -> Value {
            lines.iter().map(|(at, text)| json!({ "t_ns": at.as_ns(), "text": text })).collect()
        };
        json!({
            "equal": self.differences.is_empty(),
            "passed": self.passes(),
            "names": self.names,
            "differences": self.differences.iter().map(difference).collect::<Value>(),
            "context": self.context.each_ref().map(lines),
            "culprits": self.culprits,
            "timing": self.timing.iter().map(figure).collect::<Value>(),
            "matched": self.compared.iter().cloned().collect::<Value>(),
            "notes": self.notes,
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_differences(&mut text)?;
        let compared: Vec<String> =
            self.compared.iter().map(|(subject, count)| format!("{subject} ({count})")).collect();
        writeln!(text, "  matched        {}", compared.join(", "))?;
        self.notes.iter().try_for_each(|note| writeln!(text, "  note           {note}"))?;
        self.write_timing(&mut text)?;
        f.write_str(&printable(&text))
    }
}
