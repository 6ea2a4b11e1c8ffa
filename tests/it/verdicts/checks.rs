use super::*;

#[test]
fn an_expect_does_not_take_text_from_a_never_that_keeps_watch() {
    for never in ["lift e2", "{ regex: 'lift [a-h][1-8]' }", "{ regex: 'lift.*' }"] {
        let steps = format!(
            "wait: 100 ms, start: {{ never: {{ serial: {never}, for: 1 s }} }}, start: {{ lift: e2 }}, \
             expect: {{ serial: lif }}"
        );
        run(&format!("steps: [{steps}]")).exits(1).says("did not expect").says("lift e2");
    }
}

#[test]
fn a_check_that_cannot_fail_or_cannot_hold_is_refused_with_its_place() {
    let folder = Folder::new();
    folder.write("empty.pgn", "[Event \"none\"]\n\n*\n");
    for (step, cause) in [
        ("expect: { serial: { regex: 'lift|place|' } }", "matches empty text"),
        (r"expect: { serial: { regex: '\b' } }", "matches empty text"),
        ("never: { serial: { regex: '[a&&b]' } }", "can match nothing"),
        ("never: { serial: { regex: '$ready' } }", "can match nothing"),
        ("expect: { serial: ' ' }", "blank"),
        ("never: { serial: { hex: '' } }", "no bytes"),
        ("never: { finding: }", "nothing to check"),
        ("never: { finding: [] }", "nothing to check"),
        ("expect: { serial: ready, register: }", "nothing to check"),
        ("expect: { serial: ready, rail: [] }", "nothing to check"),
        ("expect: { game: { moves: } }", "the game's moves"),
        ("never: { game: { moves: banana } }", "half-move 1"),
        ("never: { game: { moves: e4 e4 } }", "half-move 2"),
        ("never: { game: { fen: 8/8/8/8/8/8/8/8 } }", "no game can reach"),
        ("never: { serial: error, for: 0 s }", "no time"),
        ("play: { moves: e4, each: [never: { serial: 'lift {form}' }] }", "did you mean `{from}`?"),
        ("play: { moves: e4, each: [send: 'go {ucl}'] }", "did you mean `{uci}`?"),
        ("never: { serial: 'lift {square}' }", "unknown placeholder"),
        ("expect: { serial: 'lift {from}' }", "`each`"),
        ("play: { moves: e4, each: }", "the steps that follow"),
        ("play: { moves: '' }", "no moves"),
        ("play: empty.pgn", "no moves"),
        ("expect: { asleep: 0 % }", "always"),
        ("never: { asleep: 100 % }", "no CPU"),
        ("play: { moves: e4, each: [never: { serial: 'lift {from' }] }", "closing brace"),
        ("never: { current: { below: 0 mA } }", "never below"),
        ("expect: { rail: { above: -1 V } }", "always above"),
        ("never: { stderr: Traceback }", "starts no"),
        ("send: ''", "blank"),
        ("sensors:", "blank"),
    ] {
        folder.write("a.yaml", format!("steps:\n  - wait: 99 h\n  - {step}\n"));
        folder.hallsim(["run", "a.yaml"]).exits(2).says("a.yaml:3:").says(cause);
    }
    let lamp = "board: { leds: [{ part: LED, pin: D5, name: lamp, colour: green }] }";
    run(&format!("{lamp}\nsteps: [never: {{ led: {{ lamp: red }} }}]")).exits(2).says("never red");
    run("steps: []").exits(2).says("no steps");
    run("fail_on:\nsteps: [wait: 1 ms]").exits(2).says("a kind of finding");
    run("{ fail_on: erratum, allow: erratum, steps: [wait: 1 ms] }").exits(2).says("in both");
    run("board: { controller: external }\nsteps: [never: { serial: error }]").exits(2).says("`external`");
}

#[test]
fn braces_that_are_no_placeholder_stay_text() {
    run(r#"steps: [send: "{go}\n", never: { serial: '{"error": 1}', for: 1 ms },
                   never: { serial: { regex: '\{error\}\p{Greek}{2}' }, for: 1 ms }]"#)
    .exits(0);
}

#[test]
fn options_and_explorations_with_nothing_to_check_are_refused() {
    let folder = Folder::new();
    folder.write("a.yaml", "steps: [move: e4, snapshot: end]");
    folder.hallsim(["explore", "a.yaml"]).exits(2).says("checks nothing but snapshots");
    for option in [&["--tolerance", "5%"][..], &["--skip", "leds"], &["--overlap"]] {
        folder.hallsim([&["run", "a.yaml"], option].concat()).exits(2).says("--against");
    }
}

#[test]
fn a_pass_says_what_it_did_not_check() {
    run("board: { modules: [{ address: 0x20, at: a5 }] }\nengine: false\nsteps: [move: e2e4]")
        .exits(0)
        .says("checked nothing; e2 and e4 have no sensor");
    let shifted = "{ part: 74HC165, sensors: a2-h2, pins: { PL: D9, CP: D13, Q7: D12 } }";
    run(&format!("board: {{ controller: external, parts: [{shifted}] }}\nsteps: [move: e2e4]"))
        .exits(0)
        .says("checked nothing; e4 has no sensor");
    assert!(!run("steps: [expect: { serial: ready }]").exits(0).stdout.contains("checked nothing"));
}

#[test]
fn a_board_that_names_no_firmware_keeps_the_scenarios() {
    let folder = Folder::new();
    folder
        .write("s/silent.hex", image(&[NOP, SPIN]))
        .write("s/own.yaml", "controller: { firmware: silent.hex }");
    folder.write("s/a.yaml", "board: own.yaml\nsteps: [expect: { serial: ready, within: 50 ms }]");
    for (board, status) in [
        ("stack: { gap: 7 mm }", 1),
        ("controller: { clock: 16 MHz }", 1),
        ("controller: { firmware: reference }", 0),
    ] {
        folder.write("b.yaml", board);
        folder.hallsim("run s/a.yaml --board b.yaml".split(' ')).exits(status);
        folder.hallsim("explore s/a.yaml --board b.yaml --runs 1".split(' ')).exits(status);
    }
}

#[test]
fn the_engine_does_not_play_from_the_usual_start_in_place_of_a_position() {
    let shuffled = "position: bqnnrkrb/pppppppp/8/8/8/8/PPPPPPPP/BQNNRKRB w KQkq - 0 1\nsteps: [wait: 1 ms]";
    run(shuffled).exits(2).says("a.yaml:1:").says("cannot begin a game");
    run(&format!("engine: false\n{shuffled}")).exits(0);
    let kingless = "position: 8/8/8/8/8/8/4P3/8\nsteps:";
    run(&format!("{kingless} [expect: {{ sensed: {{ e2: true }} }}]")).exits(0);
    run(&format!("{kingless} [expect: {{ game: {{ moves: '' }} }}]")).exits(2);
}

#[test]
fn nothing_in_a_trace_becomes_a_command_when_it_is_compared() {
    let folder = Folder::new();
    folder.write("a.yaml", "steps: [wait: 100 ms]").hallsim("run a.yaml --trace a.jsonl".split(' ')).exits(0);
    let hostile = r"\n::error::x\r##[group]\u001b[2J\u009b2J";
    folder.write("b.jsonl", folder.read("a.jsonl").replace("ready hallsim", hostile));
    for call in ["compare a.jsonl b.jsonl", "compare a.jsonl b.jsonl --json", "run a.yaml --against b.jsonl"]
    {
        assert_is_harmless(folder.hallsim(call.split(' ')).exits(1).says("error::x"));
    }
}
