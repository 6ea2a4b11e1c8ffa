//! Each misuse is a finding at its own line, and sound code that looks like one is none.

use super::{compiled, marked, run, sketch};
use crate::{
    support::Folder,
    toolchain::{CHIPS, build_sketch_with},
};

const BUILDS: [(&str, &[&str]); 2] = [(CHIPS[0], &["-g"]), (CHIPS[1], &["-O2", "-flto", "-gdwarf-2"])];
const DONE: &str = "expect: { serial: done, within: 20 s }";

macro_rules! misuses {
    ($($test:ident: $name:literal => $kind:literal, $message:literal;)*) => {$(
        #[test]
        #[ignore = "needs avr-gcc"]
        fn $test() {
            for (chip, flags) in BUILDS {
                let folder = compiled("misuse", chip, &[flags, &[concat!("-D", $name)]].concat());
                let ran = run(&folder, chip, "", &[concat!("expect: { finding: ", $kind, " }")]).exits(0);
                let line = ran.stdout.lines().find(|line| line.contains($message));
                assert!(line.is_some_and(|line| line.contains(&marked("misuse", $name))), "{chip}: {}", ran.stdout);
            }
        }
    )*};
}

misuses! {
    an_index_past_the_end: "INDEXED" => "buffer_overflow", "past the end of `second` (8 bytes), into `";
    an_index_below_zero: "BELOW" => "buffer_overflow", "before the start of `second` (8 bytes), into `";
    a_walk_over_structures: "STRUCTS" => "buffer_overflow", "past the end of `pixels` (24 bytes)";
    a_walk_over_large_structures: "LARGE" => "buffer_overflow", "past the end of `history` (112 bytes)";
    an_index_far_past_the_end: "FAR" => "buffer_overflow", "past the end of `history`";
    an_index_that_is_wrong_the_first_time: "FIRST" => "buffer_overflow", "past the end of `history`";
    an_element_past_the_end_for_a_function: "ELEMENT" => "buffer_overflow", "past the end of `history`";
    a_copy_to_an_element_past_the_end: "COPIED" => "buffer_overflow", "past the end of `names` (24 bytes)";
    a_row_too_many: "ROWS" => "buffer_overflow", "past the end of `second`";
    a_pointer_that_runs_on: "POINTER" => "buffer_overflow", "past the end of `second`";
    a_memset_that_is_too_long: "MEMSET" => "buffer_overflow", "past the end of `second`";
    no_room_for_a_terminator: "SPRINTF" => "buffer_overflow", "past the end of `text` (4 bytes)";
    a_store_past_a_block: "BLOCK" => "buffer_overflow", "past the end of the 8 bytes allocated by main";
    a_store_past_a_local_array: "FRAME" => "buffer_overflow", "a local array of in_frame";
    a_read_after_free: "READ_FREED" => "use_after_free", "were read after main";
    a_write_after_realloc: "WRITE_MOVED" => "use_after_free", "were written after main";
    a_second_free: "FREE_TWICE" => "use_after_free", "were freed again";
    a_leak: "LEAK" => "out_of_memory", "the heap is used up, and refused 40 bytes: main at misuse.c";
    a_write_after_the_heap_is_used_up: "UNCHECKED" => "null_pointer", "bytes in 4 blocks";
    a_write_through_null: "NULL_WRITE" => "null_pointer", "address 6, after the heap had refused";
    an_index_from_null: "NULL_INDEX" => "null_pointer", "address 32, after the heap had refused";
    a_write_far_from_null: "NULL_FAR" => "null_pointer", "in `game` went to address 290";
    a_null_member_for_a_function: "NULL_MEMBER" => "null_pointer", "in `player` went to address 280";
    a_memset_far_from_null: "NULL_CLEARED" => "null_pointer", "in `game` went to address 281";
    a_call_through_null: "NULL_CALL" => "null_pointer", "a call through a null pointer, `handler`,";
    a_virtual_call_through_null: "NULL_METHOD" => "null_pointer", "a method was called through a null pointer";
    a_stack_in_the_heap: "IN_HEAP" => "stack_overflow", "reached the heap, at the";
    a_stack_in_the_variables: "IN_STATICS" => "stack_overflow", "reached the static variables, `";
    a_task_stack_that_is_too_small: "TASK" => "stack_overflow", "outgrew `task_stack` (100 bytes)";
    a_floating_bit_that_is_kept_for_later: "MASKED" => "floating_input", "was read while nothing drove it";
    led_frames_on_a_bare_pin: "STRAY_LEDS" => "no_led_chain", "which has no chain on it";
    a_floating_miso: "MISO" => "floating_input", "nothing drove MISO";
    a_floating_voltage_that_is_polled: "POLLED" => "floating_input", "the ADC measured A0";
}

#[test]
#[ignore = "needs avr-gcc"]
fn sound_code_that_looks_like_a_misuse_gives_no_finding() {
    let builds = [
        &["-Os"][..],
        &["-O2"],
        &["-Os", "-flto"],
        &["-O0"],
        &["-Os", "-g"],
        &["-O2", "-gdwarf-2"],
        &["-Os", "-flto", "-gdwarf-2"],
        &["-O2", "-flto"],
        &["-O0", "-g"],
        &["-s"],
    ];
    for (chip, flags) in CHIPS.into_iter().flat_map(|chip| builds.map(|flags| (chip, flags))) {
        let folder = compiled("misuse", chip, flags);
        let ran = run(&folder, chip, "", &[DONE]).exits(0);
        assert!(!ran.stdout.contains("finding"), "{chip} {flags:?}: {}", ran.stdout);
        let said = folder.read("serial.txt");
        assert!(!said.contains("lost") && !said.contains("low"), "{said}");
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_restart_that_is_meant_passes_but_a_loop_of_them_fails() {
    let restart = |way: &str, times: u8| {
        let flags = [format!("-D{way}"), format!("-DTIMES={times}")];
        run(&compiled("restarts", CHIPS[0], &[&flags[0], &flags[1]]), CHIPS[0], "", &[DONE])
    };
    for (way, said) in
        [("BY_WATCHDOG", "again and again"), ("BY_NAME", "keeps starting"), ("BY_JUMP", "keeps starting")]
    {
        restart(way, 2).exits(0);
        restart(way, 30).exits(1).says(said);
    }
    restart("ASLEEP", 30).exits(0);
    restart("STUCK", 2).exits(1).says("after 16 ms with no WDR");
}

#[test]
#[ignore = "needs avr-gcc"]
fn fresh_memory_is_drawn_from_the_seed_and_its_use_is_named() {
    let folder = compiled("uncleared", CHIPS[0], &["-g"]);
    run(&folder, CHIPS[0], "", &["expect: { serial: empty, within: 20 ms }"])
        .exits(1)
        .says("uninitialised memory, allocated by main at uncleared.c:7");
    let found = |seed: &str| {
        folder.hallsim(["run", "test.yaml", "--seed", seed, "--serial-log", "serial.txt"]);
        folder.read("serial.txt")
    };
    assert_eq!(found("1"), found("1"));
    assert_ne!(found("1"), found("2"));
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_peaks_of_memory_are_reported_and_can_be_expected() {
    let folder = compiled("uncleared", CHIPS[0], &[]);
    let expect = |memory: &str| {
        run(
            &folder,
            CHIPS[0],
            "",
            &["expect: { serial: found }", &format!("expect: {{ memory: {{ {memory} }}, within: 1 ms }}")],
        )
    };
    // Four bytes and their header.
    expect("heap: 6, stack: { above: 4, below: 40 }, free: { above: 1900 }")
        .exits(0)
        .says("bytes, heap 6, least free 19");
    expect("free: { above: 2000 }").exits(1).says("the least free memory to be above 2000 bytes");
    expect("heap: 0x10").exits(1).says("the peak heap to be 0x10 bytes within 1 ms; it is 0x06");
    expect("stack: { below: 0 }").exits(2);
    expect("stack: { above: 2048 }").exits(2).says("2048 bytes of RAM, so it is never above 2048");
    expect("stack: { below: 9999 }").exits(2).says("always below 9999");

    let stripped = compiled("uncleared", CHIPS[0], &["-s"]);
    run(&stripped, CHIPS[0], "", &["expect: { memory: { stack: { above: 4 } } }"])
        .exits(0)
        .says("were not watched");
    run(&stripped, CHIPS[0], "", &["expect: { memory: { heap: { below: 9 } } }"])
        .exits(2)
        .says("cannot be watched");
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_poke_outlasts_the_start_up_code_and_must_fit() {
    let folder = compiled("stuck", CHIPS[0], &["-gdwarf-2"]);
    let poke = |values: &str| {
        run(
            &folder,
            CHIPS[0],
            "",
            &[
                &format!("poke: {{ {values} }}"),
                "wait: 1 ms",
                &format!("expect: {{ variable: {{ {values} }} }}"),
            ],
        )
    };
    poke(r#""squares[0].samples[1]": -32768, "squares[1].file": 0xfe"#).exits(0);
    poke("offset: 128").exits(2).says("holds -128 to 127");
    poke("ofset: 1").exits(2).says("did you mean `offset`?");
}

#[test]
#[ignore = "needs avr-gcc"]
fn an_expanders_pin_is_a_finding_only_if_its_own_bit_is_used_or_fought_over() {
    let judge = |expander: &str, flags: &[&str]| {
        let folder = compiled("expander", CHIPS[0], flags);
        let module = format!(
            "module: {{ expander: {expander}, sensors: [a2, a3], leds: [] }}, modules: [{{ address: 0x20, at: a1 }}]"
        );
        let board = format!("controller: {{ firmware: firmware.elf }}, leds: [], {module}");
        folder.write("test.yaml", format!("board: {{ {board} }}\nsteps: [{DONE}]"));
        folder.hallsim(["run", "test.yaml"])
    };
    // A piece holds the first pin low. The second has an open-drain sensor with nothing over it.
    judge("MCP23017", &["-DSEND=0x12", "-DUSED=1"]).exits(0);
    judge("MCP23017", &["-DSEND=0x12", "-DUSED=2"]).exits(1).says("GPA1").says("was read while it floats");
    judge("MCP23017", &["-DSEND=0x14,1", "-DTHEN=0x00,0", "-DUSED=0"]).exits(1).says("contention");
    judge("PCF8574", &["-DSEND=0xfd", "-DUSED=1"]).exits(0);
    judge("PCF8574", &["-DSEND=0xfd", "-DUSED=2"]).exits(1).says("its own latch holds it low");
}

#[test]
#[ignore = "needs arduino-builder"]
fn a_mode_for_a_pin_that_is_analogue_only_is_advice() {
    run(&sketch("analog_only", CHIPS[0]), CHIPS[0], "", &[DONE]).exits(0).says("a pin that has no port");
}

#[test]
#[ignore = "needs arduino-builder"]
fn with_stabs_a_call_that_was_inlined_is_placed_between_the_sketchs_lines() {
    let folder = sketch("inlined", CHIPS[0]);
    // `delay` is in the same file as `init`, with which `main` begins.
    let ran = run(&folder, CHIPS[0], "", &["expect: { serial: ready, within: 10500 us }"]).exits(1);
    ran.says("a line at or beside inlined.ino:4");
    let ran = run(&folder, CHIPS[0], "", &["wait: 30 ms"]).exits(1);
    ran.says("floating_input")
        .says("from a line that runs between inlined.ino:7 and inlined.ino:9 (-gdwarf-2");
}

#[test]
#[ignore = "needs arduino-builder"]
fn with_dwarf_an_inlined_digital_read_is_placed_at_its_call() {
    let folder = Folder::new();
    build_sketch_with(
        "tests/it/avr/programs/late_test/late_test.ino",
        CHIPS[0],
        "-gdwarf-2",
        &folder.path(""),
    );
    let ran = run(&folder, CHIPS[0], "", &["wait: 30 ms"]).exits(1);
    ran.says("(digitalRead at wiring_digital.c:171, from loop at late_test.ino:5)");
}

#[test]
#[ignore = "needs arduino-builder"]
fn nested_loops_that_fill_one_rank_too_many_are_found() {
    for flags in ["-DCELL=byte", "-DCELL=int", "-DCELL=byte -O2"] {
        let judge = |last: u8| {
            let (folder, sketch) = (Folder::new(), "tests/it/avr/programs/extra_rank/extra_rank.ino");
            build_sketch_with(sketch, CHIPS[0], &format!("{flags} -DLAST={last}"), &folder.path(""));
            run(&folder, CHIPS[0], "", &[DONE])
        };
        judge(8).exits(1).says("past the end of `board`").says("extra_rank.ino:9");
        judge(7).exits(0);
    }
}
