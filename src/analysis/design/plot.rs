//! Line charts, as SVG.

use crate::{input::printable, units::trimmed};

const PANEL: [f64; 2] = [500.0, 360.0];
/// Of the plotting area within a panel.
const LEFT: f64 = 62.0;
const RIGHT: f64 = 470.0;
const TOP: f64 = 66.0;
const BOTTOM: f64 = 306.0;
/// Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS: [&str; 4] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"];

pub struct Chart {
    pub title: &'static str,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<(&'static str, Mark)>,
}

pub enum Mark {
    Line(Vec<[f64; 2]>),
    /// A line with its points shown.
    Points(Vec<[f64; 2]>),
    /// Across the whole chart: a line at the middle value, and shade between the other two.
    Band([f64; 3]),
}

/// It runs from its first tick to its last.
pub struct Axis {
    label: String,
    ticks: Vec<(f64, String)>,
    logarithmic: bool,
}

/// The step of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`.
pub fn round_step(span: f64, parts: f64) -> f64 {
    let decade = libm::pow(10.0, libm::floor(libm::log10(span / parts)));
    [1.0, 2.0, 5.0]
        .map(|digit| digit * decade)
        .into_iter()
        .find(|step| step * parts >= span * 0.999)
        .unwrap_or(10.0 * decade)
}

impl Axis {
    /// From zero to a round number no less than `high`.
    pub fn linear(label: &str, high: f64) -> Self {
        let high = if high > 0.0 { high } else { 1.0 };
        let step = round_step(high, 8.0);
        let ticks = (0..=(high / step - 1e-9).ceil() as u32).map(|index| step * f64::from(index));
        Self::numbered(label, ticks, false)
    }

    /// Whole decades that cover `low` to `high`.
    pub fn logarithmic(label: &str, low: f64, high: f64) -> Self {
        let first = libm::log10(low.max(1e-3)).floor() as i32;
        let last = (libm::log10(high).ceil() as i32).max(first + 1);
        Self::numbered(label, (first..=last).map(|power| libm::pow(10.0, power.into())), true)
    }

    /// The names stand at 0, 1, 2 and so on.
    pub fn named(label: &str, names: &[&str]) -> Self {
        // As many as fit side by side.
        let every = (names.len() * (names.iter().map(|name| name.len()).max().unwrap_or(0) + 2)).div_ceil(64);
        let name = |index: usize| {
            names.get(index).filter(|_| index.is_multiple_of(every)).copied().unwrap_or_default()
        };
        let ticks = (0..names.len().max(2)).map(|index| (index as f64, name(index).to_owned())).collect();
        Self { label: label.into(), ticks, logarithmic: false }
    }

    pub fn end(&self) -> f64 {
        self.ticks[self.ticks.len() - 1].0
    }

    fn numbered(label: &str, ticks: impl Iterator<Item = f64>, logarithmic: bool) -> Self {
        Self { label: label.into(), ticks: ticks.map(|tick| (tick, trimmed(tick, 4))).collect(), logarithmic }
    }

    /// How far along the axis a value lies, from 0 to 1 if it is on it.
    fn share(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.logarithmic { libm::log(value.max(1e-9)) } else { value };
        let (low, high) = (scale(self.ticks[0].0), scale(self.end()));
        (scale(value) - low) / (high - low)
    }
}

/// The charts in rows of two.
pub fn svg(charts: &[Chart]) -> String {
    let (width, height) = (PANEL[0] * charts.len().min(2) as f64, PANEL[1] * charts.len().div_ceil(2) as f64);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#
        ),
        format!(
            r#"<clipPath id="area"><rect x="{}" y="{}" width="{}" height="{}"/></clipPath>"#,
            LEFT - 4.0,
            TOP - 4.0,
            RIGHT - LEFT + 8.0,
            BOTTOM - TOP + 8.0
        ),
        format!(r#"<rect width="{width}" height="{height}" fill="white"/>"#),
    ];
    for (index, chart) in charts.iter().enumerate() {
        let (x, y) = (PANEL[0] * (index % 2) as f64, PANEL[1] * (index / 2) as f64);
        lines.push(format!(r#"<g transform="translate({x} {y})">"#));
        chart.draw_axes(&mut lines);
        chart.draw_marks(&mut lines);
        lines.push("</g>".into());
    }
    lines.join("\n") + "\n</svg>\n"
}

impl Chart {
    fn across(&self, x: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * self.x.share(x)
    }

    fn down(&self, y: f64) -> f64 {
        BOTTOM + (TOP - BOTTOM) * self.y.share(y)
    }

    fn draw_axes(&self, lines: &mut Vec<String>) {
        const CENTRED: &str = r#"text-anchor="middle""#;
        lines.push(text([LEFT, 28.0], r#"font-size="15" font-weight="bold""#, self.title));
        for (value, name) in &self.x.ticks {
            let x = self.across(*value);
            lines.push(stroke(&[[x, TOP], [x, BOTTOM]], "#e2e2e2", 1.0));
            lines.push(text([x, BOTTOM + 19.0], CENTRED, name));
        }
        for (value, name) in &self.y.ticks {
            let y = self.down(*value);
            lines.push(stroke(&[[LEFT, y], [RIGHT, y]], "#e2e2e2", 1.0));
            lines.push(text([LEFT - 8.0, y + 4.0], r#"text-anchor="end""#, name));
        }
        lines.push(text([f64::midpoint(LEFT, RIGHT), BOTTOM + 39.0], CENTRED, &self.x.label));
        let upright = format!(r#"{CENTRED} transform="rotate(-90)""#);
        lines.push(text([-f64::midpoint(TOP, BOTTOM), 20.0], &upright, &self.y.label));
    }

    fn draw_marks(&self, lines: &mut Vec<String>) {
        let mut legend = LEFT;
        for ((name, mark), colour) in self.marks.iter().zip(COLOURS) {
            lines.push(stroke(&[[legend, 46.0], [legend + 16.0, 46.0]], colour, 2.0));
            lines.push(text([legend + 21.0, 50.0], "", name));
            legend += 36.0 + 6.5 * name.len() as f64;
            lines.push(format!(r#"<g clip-path="url(#area)" fill="{colour}">"#));
            match mark {
                Mark::Line(points) | Mark::Points(points) => {
                    let points: Vec<_> =
                        points.iter().map(|&[x, y]| [self.across(x), self.down(y)]).collect();
                    lines.push(stroke(&points, colour, 2.0));
                    if matches!(mark, Mark::Points(_)) {
                        lines.extend(
                            points.iter().map(|[x, y]| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3"/>"#)),
                        );
                    }
                }
                Mark::Band(levels) => {
                    let [low, middle, high] = levels.map(|level| self.down(level));
                    let (width, height) = (RIGHT - LEFT, low - high);
                    lines.push(format!(
                        r#"<rect x="{LEFT}" y="{high:.1}" width="{width}" height="{height:.1}" opacity="0.15"/>"#
                    ));
                    lines.push(stroke(&[[LEFT, middle], [RIGHT, middle]], colour, 1.5));
                }
            }
            lines.push("</g>".into());
        }
    }
}

fn stroke(points: &[[f64; 2]], colour: &str, width: f64) -> String {
    let points: Vec<_> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
    format!(
        r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{width}"/>"#,
        points.join(" ")
    )
}

fn text([x, y]: [f64; 2], attributes: &str, words: &str) -> String {
    let words = printable(words).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{words}</text>"#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_and_points_land_on_their_ticks() {
        let name = "</text><a>&\u{1b}";
        let svg = svg(&[Chart {
            title: "title",
            x: Axis::named("x", &[name, "b"]),
            y: Axis::logarithmic("y", 0.5, 7.0),
            marks: vec![("line", Mark::Points(vec![[1.0, 1.0]]))],
        }]);
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(document.descendants().any(|node| node.text() == Some(&printable(name))));
        // The axis runs from 0.1 to 10, so 1 is half way up.
        let point = document.descendants().find(|node| node.has_tag_name("circle")).unwrap();
        assert_eq!([point.attribute("cx"), point.attribute("cy")], [Some("470.0"), Some("186.0")]);
    }
}
