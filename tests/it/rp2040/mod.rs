//! Programs on an RP2040, through the command.

pub mod toolchain;

use crate::support::{Folder, Ran, project};
use std::{fs, path::Path, process::Command};

const ON_UART: &str = "serial: { uart: 0, tx: GP0, rx: GP1, baud: 115200 }";
const PICO: &str = "controller: { mcu: rp2040 }";

pub fn compiled(program: &str, flags: &[&str]) -> Folder {
    let folder = Folder::new();
    toolchain::compile(&format!("tests/it/rp2040/c/{program}.c"), flags, &folder.path(""));
    folder
}

pub fn scenario(controller: &str, steps: &str) -> String {
    format!(
        "board: {{ controller: {{ mcu: rp2040, firmware: firmware.elf, {controller} }} }}\nsteps: [{steps}]"
    )
}

fn run(folder: &Folder, scenario: &str) -> Ran {
    folder.write("test.yaml", scenario).hallsim(["run", "test.yaml"])
}

/// `at FILE:LINE`, for the line that ends in that comment.
fn marked_line(file: &str, mark: &str) -> String {
    let source = fs::read_to_string(project("tests/it/rp2040/c").join(file)).unwrap();
    let number = source.lines().position(|line| line.ends_with(&format!("// {mark}"))).unwrap() + 1;
    format!("at {file}:{number}")
}

fn run_reference(board: &str, steps: &str) -> Ran {
    run(&Folder::new(), &format!("board: {{ {board} }}\nsteps: [{steps}]"))
}

/// The first module's first four inputs are a1, a2, b2 and b1, and its first four LEDs a1 to d1.
fn assert_works_the_board(folder: &Folder) {
    let steps = r#"expect: { serial: "start 0", within: 300 ms },
        expect: { serial: sensed 00ff, led: { a1-d2: green, others: off } },
        lift: b2, expect: { serial: sensed 00fb, led: { c1: off, d1: green } },
        send: "echo me\n", expect: { serial: ECHO ME },
        fault: { reset: controller }, expect: { serial: "start 1" }, expect: { serial: sensed 00fb }"#;
    run(folder, &scenario("", steps)).exits(0);
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_program_in_c_uses_both_cores_i2c_leds_usb_and_flash() {
    let folder = compiled("board", &[]);
    assert_works_the_board(&folder);
    for trace in ["first.jsonl", "second.jsonl"] {
        folder.hallsim(["run", "test.yaml", "--firmware", "firmware.bin", "--trace", trace]).exits(0);
    }
    assert!(folder.read("first.jsonl") == folder.read("second.jsonl"));
}

#[test]
#[ignore = "needs the thumbv6m-none-eabi target"]
fn programs_on_rp2040_hal_and_embassy_do_the_same() {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rp2040");
    for package in ["on-hal", "on-embassy"] {
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--locked", "--release", "-p", package, "--target-dir"]).arg(&cache);
        Ran::of(cargo.current_dir(project("tests/it/rp2040/rust"))).exits(0);
        let image = fs::read(cache.join("thumbv6m-none-eabi/release").join(package)).unwrap();
        assert_works_the_board(Folder::new().write("firmware.elf", image));
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn exceptions_and_the_boot_rom_pass_their_own_checks() {
    let steps = "start: { never: { serial: wrong, for: 20 ms } }, expect: { serial: checked, variable: { ticks: { above: 9 } }, within: 20 ms }";
    run(&compiled("system", &[]), &scenario(ON_UART, steps)).exits(0);
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn each_mistake_is_found_at_its_line() {
    let line = |mark: &str| marked_line("bugs.c", mark);
    let cases = [
        (
            'm',
            "hard_fault",
            vec!["it read 0x30000000".into(), format!("load {} < main {}", line("load"), line("no memory"))],
        ),
        (
            'u',
            "unaligned_access",
            vec!["it read 4 bytes".into(), format!("load {} < main {}", line("load"), line("unaligned"))],
        ),
        ('n', "hard_fault", vec!["it jumped to 0x00000000".into(), format!("main {}", line("null"))]),
        ('0', "stack_overflow", vec!["core 0's stack grew into".into(), line("recurse")]),
        ('1', "stack_overflow", vec!["core 1's stack grew out of `second_stack`".into(), line("recurse")]),
        ('h', "stack_overflow", vec!["core 0's stack grew into the heap".into(), line("recurse")]),
        ('r', "peripheral_in_reset", vec!["wrote I2C0".into(), line("in reset")]),
        ('f', "flash_in_use", vec!["core 1 ran".into(), line("count")]),
        ('i', "floating_input", vec!["GP9".into(), line("floating")]),
    ];
    let test = scenario(ON_UART, "wait: 100 ms, expect: { serial: alive }");
    for (bug, kind, words) in cases {
        let ran = run(&compiled("bugs", &[&format!("-DBUG='{bug}'")]), &test).exits(1).says(kind);
        words.iter().fold(ran, |ran, words| ran.says(words));
    }
    // It writes flash with core 1 at rest, and reads a pin beside one that floats.
    run(&compiled("bugs", &["-DBUG='q'"]), &test).exits(0);
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_wrong_variable_is_put_down_to_what_last_wrote_it() {
    let line = |mark: &str| marked_line("writers.c", mark);
    let flag = |mark| {
        format!("set_flag {}, from set_both {}, from main {}", line("setter"), line(mark), line("both flags"))
    };
    let expect = |name| format!("wait: 5 ms, expect: {{ variable: {{ '{name}': 99 }}, within: 1 ms }}");
    let folder = compiled("writers", &["-DROUNDS=1000", "-DSPINS=0"]);
    for (before, name, writer) in [
        ("", "flags[1]", flag("first flag")),
        ("", "flags[2]", flag("second flag")),
        ("", "flags[3]", "no line since start-up".into()),
        ("", "untouched", "no line since start-up".into()),
        // The last round is 999.
        ("", "hot", format!("count {}", line("third round"))),
        ("", "cleared", format!("the boot ROM's memset, from main {}", line("memset"))),
        ("", "copied", "DMA".into()),
        ("", "from_core_1", format!("second {}", line("core 1"))),
        ("", "polled", format!("main {}", line("poll"))),
        ("wait: 5 ms, poke: { hot: 3 },", "hot", "a `poke`".into()),
        ("wait: 5 ms, poke: { untouched: 3 }, fault: { reset: controller },", "untouched", "no line".into()),
        ("set: { supply: { limit: 2 A } },", "flags[1]", flag("first flag")),
        ("set: { buttons: { ok: { pin: GP9 } } },", "flags[1]", flag("first flag")),
    ] {
        let test = scenario(ON_UART, &format!("{before} {}", expect(name)));
        run(&folder, &test).exits(1).says(&format!("{name}, by {writer}"));
    }
    // The variables are found again in a firmware that takes the first one's place.
    let other = compiled("writers", &["-DROUNDS=1001", "-DSPINS=1"]);
    folder.write("other.elf", fs::read(other.path("firmware.elf")).unwrap());
    let steps = format!("wait: 5 ms, set: {{ controller: {{ firmware: other.elf }} }}, {}", expect("hot"));
    run(&folder, &scenario(ON_UART, &steps))
        .exits(1)
        .says(&format!("hot, by count {}", line("other rounds")));
    run(&other, &scenario(ON_UART, &format!("wait: 20 ms, {}", expect("turns")))).exits(1).says(&format!(
        "turns, by a line that was not recorded: it is written again by second {}",
        line("turns")
    ));
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_poke_outlasts_the_start_up_code_and_memory_is_measured() {
    // malloc takes whole pages of 4 KB.
    let steps = "poke: { greeting: 0x2222 }, start: { never: { serial: '1111', for: 10 ms } }, expect: { serial: '2222' },
        poke: { greeting: 0x3333 }, expect: { serial: '3333', within: 5 ms }, wait: 10 ms,
        fault: { reset: controller },
        expect: { within: 1 ms, memory: { stack: { above: 2000, below: 2100 }, heap: { above: 50000, below: 54200 },
                                          free: { above: 211000, below: 218400 } } }";
    run(&compiled("usage", &[]), &scenario(ON_UART, steps)).exits(0);
}

#[test]
fn five_volts_are_too_much_for_a_pin_and_need_a_level_shifter_on_the_leds() {
    let steps = "expect: { serial: ready }, wait: 50 ms";
    run_reference(PICO, steps).exits(0);
    run_reference(&format!("{PICO}, supply: {{ voltage: 5 V }}"), steps)
        .exits(1)
        .says("overvoltage")
        .says("can take 3.8 V");
    let unshifted = |part| format!("{PICO}, leds: [{{ part: {part}, pin: GPIO6, supply: 5 V }}]");
    run_reference(&unshifted("WS2812B"), steps).exits(1).says("logic_level").says("needs 3.5 V");
    run_reference(&unshifted("WS2812B-V5"), steps).exits(0);
}

#[test]
fn the_reference_firmware_takes_other_pins_and_a_uart() {
    let board = "controller: { mcu: rp2040, serial: { uart: 1, tx: GP20, rx: GP21, baud: 57600 } },
        i2c: { sda: GP26, scl: GP27 }, leds: [{ part: APA102, pin: GP2, clock: GP3, supply: 5 V, level_shifter: true }]";
    run_reference(board, "wait: 200 ms, lift: e2, expect: { serial: lift e2, led: { e4: on } }").exits(0);
}

#[test]
#[ignore = "takes a minute"]
fn the_reference_firmware_passes_the_scenarios_that_it_does_on_an_avr() {
    let files =
        walkdir::WalkDir::new(project("scenarios")).into_iter().map(|entry| entry.unwrap().into_path());
    // Those with a board of their own are wired to an Arduino's pins.
    let is_for_any =
        |text: String| text.contains("steps:") && !text.lines().any(|line| line.starts_with("board:"));
    let files = files.filter(|file| fs::read_to_string(file).is_ok_and(is_for_any));
    let folder = Folder::new();
    let mut command = folder.write("pico.yaml", PICO).command();
    command.arg("run").args(files).arg("--board").arg(folder.path("pico.yaml"));
    Ran::of(command.current_dir(project(""))).exits(0);
}

#[test]
fn the_reference_firmware_lights_an_rgbw_chain_after_an_rgb_one() {
    let chain = |part, pin, module| {
        format!("{{ part: {part}, pin: {pin}, supply: 5 V, level_shifter: true, modules: [{module}] }}")
    };
    let board = format!(
        "{PICO}, leds: [{}, {}]",
        chain("WS2812B", "GP6", "0x20"),
        chain("SK6812RGBW", "GP7", "0x21")
    );
    let steps = r##"expect: { serial: 0 board }, send: "show 102030 a1 40506070 h1\n",
        expect: { led: { a1: "#102030", h1: "#40506070", others: off } }"##;
    run(&Folder::new(), &format!("engine: false\nboard: {{ {board} }}\nsteps: [{steps}]")).exits(0);
}

#[test]
fn usb_comes_back_after_the_cable_was_pulled() {
    let steps = "wait: 200 ms, fault: { unplug: usb }, move: e2e4, repair: { unplug: usb }, expect: { game: { moves: e2e4 }, within: 3 s }";
    run_reference(PICO, steps).exits(0);
}

#[test]
fn a_board_file_is_told_what_the_chip_cannot_do() {
    for (board, words) in [
        ("controller: { mcu: rp2040, serial: { uart: 0, tx: GP4 } }", "one of GP0, GP12, GP16, GP28"),
        ("controller: { mcu: rp2040 }, leds: [{ pin: GP30 }]", "its pins are GP0 to GP29"),
        ("controller: { mcu: rp2040 }, i2c: { sda: GP4, scl: GP7 }", "of one I2C block"),
        ("controller: { mcu: rp2040, flash: 3 MB }", "1 MB, 2 MB"),
        ("controller: { mcu: rp2040, files: . }", "does not say where its file system is"),
        ("controller: { files: . }", "belong to an rp2040"),
        ("controller: { serial: usb }", "has no USB port"),
    ] {
        run_reference(board, "expect: { serial: ready }").exits(2).says(words);
    }
}

#[test]
fn a_new_project_passes_and_so_does_the_uf2_that_is_written_for_it() {
    let (folder, board) = (Folder::new(), "scenarios/boards/board.yaml");
    folder.hallsim(["init", "--mcu", "rp2040"]).exits(0);
    folder.hallsim(["check", "--board", board]).exits(0);
    folder.hallsim(["firmware", "--board", board, "-o", "board.uf2"]).exits(0);
    for _ in 0..2 {
        folder.hallsim(["firmware", "-o", "default.uf2"]).exits(0);
    }
    assert!(fs::read(folder.path("board.uf2")).unwrap() == fs::read(folder.path("default.uf2")).unwrap());
    folder.hallsim(["run", "scenarios"]).exits(0);
    run(&folder, "board: { controller: { mcu: rp2040, firmware: board.uf2 } }\nsteps: [wait: 100 ms, lift: e2, expect: { serial: lift e2 }]").exits(0);
    folder.hallsim(["firmware", "--board", board, "-o", "board.hex"]).exits(2).says("takes a .uf2");
    assert!(folder.read(".github/workflows/hallsim.yml").contains("cmake --build build"));
}
