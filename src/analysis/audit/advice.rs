//! What to say when not even a plain move is read.

use super::{Subject, Target, script::Script};
use crate::{
    chess::{Game, Position},
    events::{Event, EventKind},
    host::Session,
    input::{
        Error, printable,
        yaml::{Node, scalar},
    },
    scenario::{BOOT, Failure, Follower, Overrides, Reports, Scenario, Source, Verdict, abridged},
    units::Time,
};
use regex::Regex;
use std::{fmt, sync::Arc};

const LINES_SHOWN: usize = 6;
const LONGEST_LINE: usize = 160;
/// How much of what follows the move is searched for a report, and how many guesses are tried on it.
const LINES_SEARCHED: usize = 6;
const MOST_GUESSES: usize = 500;

const SQUARE: &str = "[a-hA-H][1-8]";
const NUMBER: &str = r"\d+";
/// The ways to write each kind of report: its groups, each with what it looks like.
type Shape = &'static [(&'static str, &'static str)];
const MOVES: &[Shape] = &[
    &[("uci", "[a-hA-H][1-8][a-hA-H][1-8][qrbnQRBN]?")],
    &[("from", SQUARE), ("to", SQUARE)],
    &[("from", NUMBER), ("to", NUMBER)],
];
const BOARDS: &[Shape] = &[
    &[("fen", r"(?:\w+/){7}\w+")],
    &[("bits", "[01](?:[ ,/|]?[01]){63}")],
    &[("hex", "[0-9a-fA-F]{12,16}")],
];
const SQUARES: &[Shape] = &[
    &[("square", SQUARE)],
    &[("file", NUMBER), ("rank", NUMBER)],
    &[("rank", NUMBER), ("file", NUMBER)],
    &[("index", NUMBER)],
];
const SAN: Shape = &[("san", r"[a-hKQRBNO][\w=+#-]+")];

pub struct Advice {
    pub failure: Box<Failure>,
    /// Whether the user has yet to say how a firmware of their own tells of a move.
    pub lacks_reports: bool,
    /// Whether it gives `reports` with which the move is read.
    pub(super) is_proven: bool,
    /// Lines, each with a label for its margin or none.
    pub notes: Vec<(String, String)>,
}

/// What came out in one place, before the hand began to move and since.
struct Transcript {
    source: Source,
    before: String,
    since: String,
}

impl Advice {
    /// Runs the script again, and listens everywhere.
    pub(super) fn of(subject: &Subject, script: &Script) -> Result<Self, Error> {
        let document = if subject.lacks_reports() {
            // What the engine sends may upset a firmware that does not expect it.
            let start_up = subject.start_up.unwrap_or(BOOT);
            subject.document(&format!("engine: false\nsteps: [wait: {start_up}, move: e4, wait: 5 s]"))?
        } else {
            script.document(subject)?
        };
        let scenario = Scenario::read(document, &Overrides::default())?;
        let mut session = Session::start(scenario)?;
        let mut events: Vec<Event> = Vec::new();
        let sources = Source::all(&subject.scenario.board);
        let verdict = session.finish(&mut |event| {
            let is_text = sources.iter().any(|source| text_in(source, &event.kind).is_some());
            if is_text || matches!(event.kind, EventKind::Hand { .. }) {
                events.push(event.clone());
            }
        });
        let failure = match verdict {
            Verdict::Failed(failure) => failure,
            Verdict::Invalid(error) => return Err(error),
            Verdict::Passed if subject.lacks_reports() => {
                let message =
                    "expected the firmware to speak hallsim's protocol, since the board has no `reports`";
                Box::new(session.runner.objection(message.into()))
            }
            Verdict::Passed => {
                return Err(Error::new("1. e4 was missed twice, and then read: runs do not repeat"));
            }
        };
        let hand = events.iter().position(|event| matches!(event.kind, EventKind::Hand { .. }));
        let (before, since) = events.split_at(hand.unwrap_or(events.len()));
        let transcribe = |source: Source| Transcript {
            before: text_of(&source, before),
            since: text_of(&source, since),
            source,
        };
        let mut transcripts: Vec<Transcript> = sources.into_iter().map(transcribe).collect();
        let chosen = subject.reports().map_or(Source::Serial, |reports| reports.source.clone());
        transcripts.sort_by_key(|transcript| transcript.source != chosen);

        let mut advice =
            Self { failure, lacks_reports: subject.lacks_reports(), is_proven: false, notes: Vec::new() };
        advice.add_transcripts(&transcripts);
        if subject.target != Target::Engine {
            let recent = &session.runner.follower().recent;
            let matches: Vec<&str> =
                recent.iter().rev().take(LINES_SHOWN).rev().map(|(_, text)| text.as_str()).collect();
            advice.add(
                "`reports` finds",
                [if matches.is_empty() { "nothing".into() } else { matches.join(", ") }],
            );
        }
        if !advice.failure.message().starts_with("expected the ") {
            let details = advice.failure.to_string();
            advice.add("it stopped with", details.lines().skip(1).map(String::from));
        } else if let Some(keys) = transcripts.iter().find_map(|transcript| guess(transcript, since, subject))
        {
            advice.is_proven = true;
            advice.add(
                "try",
                [
                    "this in the board file, with which the move is read:".into(),
                    format!("reports: {{ {keys} }}"),
                ],
            );
        } else {
            advice.add("try", general_advice(&transcripts, subject).iter().map(|&line| line.into()));
        }
        Ok(advice)
    }

    fn add(&mut self, label: &str, lines: impl IntoIterator<Item = String>) {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        self.notes.extend(labels.map(String::from).zip(lines));
    }

    fn add_transcripts(&mut self, transcripts: &[Transcript]) {
        for (index, Transcript { source, before, since }) in transcripts.iter().enumerate() {
            if index > 0 && before.is_empty() && since.is_empty() {
                continue;
            }
            let (before, since) = (lines(before), lines(since));
            let last = &before[before.len().saturating_sub(LINES_SHOWN)..];
            for (when, shown) in
                [("before the move", last), ("after it", &since[..since.len().min(LINES_SHOWN)])]
            {
                let quoted = shown.iter().map(|line| format!("\"{}\"", abridged(line.as_bytes())));
                let nothing = shown.is_empty().then(|| "nothing".into());
                self.add(&format!("printed on {}, {when}", source.name()), quoted.chain(nothing));
            }
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "A plain move, 1. e4, was not read, so nothing was audited: {}",
            printable(self.failure.message())
        )?;
        for (label, line) in &self.notes {
            if !label.is_empty() {
                write!(f, "\n  {}:", printable(label))?;
            }
            write!(f, "\n    {}", printable(line))?;
        }
        Ok(())
    }
}

fn text_in(source: &Source, event: &EventKind) -> Option<Vec<u8>> {
    source.bytes_in(event).map(Vec::from).or_else(|| source.screen_in(event).map(String::into_bytes))
}

/// Of a display, only what it showed last.
fn text_of(source: &Source, events: &[Event]) -> String {
    let mut texts = events.iter().filter_map(|event| text_in(source, &event.kind));
    let bytes = match source {
        Source::Display(_) => texts.next_back().unwrap_or_default(),
        _ => texts.flatten().collect(),
    };
    String::from_utf8_lossy(&bytes).into()
}

/// With no line that is blank, or the same as the last.
fn lines(text: &str) -> Vec<&str> {
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let mut lines: Vec<&str> = lines.map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)]).collect();
    lines.dedup();
    lines
}

fn general_advice(transcripts: &[Transcript], subject: &Subject) -> &'static [&'static str] {
    if transcripts.iter().all(|transcript| transcript.since.trim().is_empty()) {
        &[
            "Nothing came of the move, so no regex in `reports` can help. Is the board wired as the firmware expects?",
            "If a game needs a command or a button, give it as `reports.start`; if each move does, as `reports.after`.",
        ]
    } else if subject.reports().is_none() {
        &[
            r"Say in the board file how the firmware tells of a move, as in `reports: { move: 'MOVE:(?<uci>\w+)' }`.",
        ]
    } else {
        &[
            "Compare the regexes of `reports` with the text above. `squares` says what a number or a bit stands for.",
            "If the firmware names other squares than e2 and e4, the board is not wired as it expects.",
        ]
    }
}

/// The first and last few, and between them the first that names the move, which a drawn board may hide.
fn likely_lines(text: &str) -> Vec<&str> {
    let mut lines = lines(text);
    if lines.len() > LINES_SEARCHED {
        let middle = LINES_SEARCHED / 2..lines.len() - LINES_SEARCHED / 2;
        let names_the_move =
            |line: &&str| ["e2", "e4"].iter().all(|square| line.to_lowercase().contains(square));
        let naming = lines[middle.clone()].iter().copied().find(names_the_move);
        lines.splice(middle, naming);
    }
    lines
}

/// Keys for `reports` with which the move is read from this text.
fn guess(transcript: &Transcript, events: &[Event], subject: &Subject) -> Option<String> {
    let lines = likely_lines(&transcript.since);
    let keyed = |key: &str, shapes: &[Shape]| -> Vec<String> {
        let regexes = shapes.iter().flat_map(|shape| regexes(shape, &lines));
        regexes.map(|regex| format!("{key}: '{regex}'")).collect()
    };
    let mut guesses = [keyed("move", MOVES), keyed("board", BOARDS)].concat();
    for shape in SQUARES {
        let regexes = regexes(shape, &lines);
        for (index, lift) in regexes.iter().enumerate() {
            guesses
                .extend(regexes[index + 1..].iter().map(|place| format!("lift: '{lift}', place: '{place}'")));
        }
        guesses.extend(regexes.iter().map(|regex| format!("toggle: '{regex}'")));
    }
    guesses.extend(keyed("move", &[SAN]));
    let on = match &transcript.source {
        Source::Serial => String::new(),
        source => format!(", on: {}", scalar(source.name())),
    };
    let all = numberings().into_iter().flat_map(|numbering| {
        let counts = |guess: &&String| [NUMBER, "<bits>", "<hex>"].iter().any(|sign| guess.contains(sign));
        let fitting = guesses.iter().filter(|guess| numbering.is_empty() || counts(guess));
        fitting.map(|guess| format!("{guess}{numbering}{on}")).collect::<Vec<_>>()
    });
    all.take(MOST_GUESSES).find(|keys| reads_the_move(keys, events, subject))
}

/// A regex for each place in the lines that has this shape, with the words that come before it.
fn regexes(shape: Shape, lines: &[&str]) -> Vec<String> {
    let groups: Vec<String> = shape.iter().map(|(_, looks)| format!("({looks})")).collect();
    let finder = Regex::new(&groups.join(r"(\D{1,6}?)")).expect("the shapes are valid");
    let literal = |text: &str| regex::escape(text).replace('\'', "''");
    let mut regexes = Vec::new();
    for (line, found) in
        lines.iter().flat_map(|line| finder.captures_iter(line).map(move |found| (line, found)))
    {
        let before = &line[..found.get_match().start()];
        // Digits before it are likely to be another number each time.
        let words = before.rsplit(|c: char| c.is_ascii_digit()).next().unwrap_or_default().trim_start();
        let mut regex = if before.is_empty() { "^".into() } else { literal(words) };
        for (index, (name, looks)) in shape.iter().enumerate() {
            regex += &format!(
                "{}(?<{name}>{looks})",
                if index == 0 { String::new() } else { literal(&found[2 * index]) }
            );
        }
        if !regexes.contains(&regex) {
            regexes.push(regex);
        }
    }
    regexes
}

/// The further keys for each usual way to count squares, and none for the first.
fn numberings() -> Vec<String> {
    let mut orders = Vec::new();
    for (ranks, files) in [("18", "ah"), ("81", "ah"), ("18", "ha"), ("81", "ha")] {
        let ([first_rank, last_rank], [first_file, last_file]) =
            ([&ranks[..1], &ranks[1..]], [&files[..1], &files[1..]]);
        orders.push(format!("{first_file}{first_rank}-{last_file}{last_rank}"));
        let mut columns: Vec<String> =
            ('a'..='h').map(|file| format!("{file}{first_rank}-{file}{last_rank}")).collect();
        if first_file == "h" {
            columns.reverse();
        }
        orders.push(format!("[{}]", columns.join(", ")));
    }
    let keys = |order: &String| if order == "a1-h8" { String::new() } else { format!(", squares: {order}") };
    let with = |more: &'static str| orders.iter().map(move |order| keys(order) + more);
    ["", ", count_from: 1", ", occupied: '0'"].into_iter().flat_map(with).collect()
}

fn reads_the_move(keys: &str, events: &[Event], subject: &Subject) -> bool {
    let node = Node::from_text("reports", &format!("{{ {keys} }}"));
    let Ok(reports) = node.and_then(|node| Reports::read(&node, &subject.scenario.board)) else {
        return false;
    };
    let tells_moves = reports.tells_moves();
    let mut follower = Follower::new(Some(Arc::new(reports)), &subject.scenario);
    for event in events {
        follower.advance(event.at);
        follower.observe(event.at, &event.kind);
    }
    follower.advance(events.last().map_or(Time::ZERO, |event| event.at) + Time::secs(1));
    let mut game = Game::default();
    Position::start().parse_move("e4").into_iter().for_each(|mv| game.push(mv));
    if tells_moves {
        follower.objection().is_none() && follower.reported_game() == Some(&game)
    } else {
        follower.occupancy_objection(game.position().occupied()).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_is_searched_for_among_many_lines() {
        let text = "1\n2\n3\nlifted e2\n5\nMOVE E2-E4\n7\n8\n9\n10\n";
        assert_eq!(likely_lines(text), ["1", "2", "3", "MOVE E2-E4", "8", "9", "10"]);
    }
}
