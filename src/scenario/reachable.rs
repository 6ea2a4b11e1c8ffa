//! Whether any text at all matches a regex. `$ready` matches none, since no line ends in the middle.

use regex_automata::{Input, hybrid::dfa::DFA, nfa::thompson, util::syntax};
use std::collections::BTreeSet;

/// With more states than this, a regex gets the benefit of the doubt.
const MAX_STATES: usize = 2000;

pub fn can_match(source: &str) -> bool {
    reaches_a_match(source).unwrap_or(true)
}

/// Absent if the automaton cannot tell.
fn reaches_a_match(source: &str) -> Option<bool> {
    let dfa = DFA::builder()
        .syntax(syntax::Config::new().multi_line(true).crlf(true).utf8(false))
        .thompson(thompson::Config::new().utf8(false))
        // Clearing the cache would make the states that are held here stale.
        .configure(DFA::config().minimum_cache_clear_count(Some(0)))
        .build(source)
        .ok()?;
    let mut cache = dfa.create_cache();
    let start = dfa.start_state_forward(&mut cache, &Input::new("")).ok()?;
    let (mut seen, mut unexplored) = (BTreeSet::from([start]), vec![start]);
    while let Some(state) = unexplored.pop() {
        if state.is_match() || dfa.next_eoi_state(&mut cache, state).ok()?.is_match() {
            return Some(true);
        }
        for byte in dfa.byte_classes().representatives(..).filter_map(|unit| unit.as_u8()) {
            let next = dfa.next_state(&mut cache, state, byte).ok()?;
            if !next.is_dead() && seen.insert(next) {
                unexplored.push(next);
            }
        }
        if seen.len() > MAX_STATES {
            return None;
        }
    }
    Some(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchor_in_the_middle_of_a_line_matches_nothing() {
        for source in ["$ready", "a^b", r"$\d+ lift", r"x\Ay"] {
            assert!(!can_match(source), "{source}");
        }
        for source in [r"\$ready", "^ok$", r"a$\r\n^b", "$a|b", r"^\w+ \d{4}$", r"\bé\b", r"(?-u)\xff$"] {
            assert!(can_match(source), "{source}");
        }
    }
}
