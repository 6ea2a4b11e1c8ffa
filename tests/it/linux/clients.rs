//! Programs and libraries that were written for a real Pi, as they are installed.

use super::pi::Pi;

/// For a program that prints the pins of the module at 0x20 when they change. a2 is on pin 1, and a4 on pin 15.
const WATCH_PIECES: &str = "
- expect: { serial: pins ff00, within: 60 s }
- lift: a2
- expect: { serial: pins ff02, within: 30 s }
- place: a4
- expect: { serial: pins 7f02, within: 30 s }
";

const INTERRUPT_AND_BUTTON: &str = "
supply: { voltage: 3.3 V }
modules: [{ address: 0x20, at: a1, interrupt: GPIO17 }]
buttons: { confirm: { pin: GPIO27, to: ground } }
leds: [{ part: LED, pin: GPIO22, name: status }]
";

/// For a program that also lights an LED when the button is pressed.
fn watch_pieces_and_button(pi: &Pi, script: &str) {
    let steps = format!(
        "{WATCH_PIECES}- press: {{ button: confirm, for: 1 s }}\n- expect: {{ led: {{ status: on }}, within: 30 s }}"
    );
    pi.scenario(&format!("[python3, {script}]"), INTERRUPT_AND_BUTTON, &steps).exits(0);
}

#[test]
fn five_volts_on_a_pin_fail_a_run_and_a_check() {
    let (pi, steps) = (Pi::new(), "- wait: 10 ms");
    pi.scenario("[sleep, '1']", INTERRUPT_AND_BUTTON, steps).exits(0);
    pi.hallsim(&["check", "--board", "board.yaml"]).exits(0);
    pi.scenario("[sleep, '1']", &INTERRUPT_AND_BUTTON.replace("3.3 V", "5 V"), steps)
        .exits(1)
        .says("given 5 V on GPIO17");
    pi.hallsim(&["check", "--board", "board.yaml"]).exits(1).says("given 5 V on GPIO17");
}

#[test]
#[ignore = "needs i2c-tools"]
fn i2cdetect_finds_the_bus_and_the_four_modules() {
    let ran = Pi::new()
        .shell("i2cdetect -l; i2cdetect -y 1")
        .exits(0)
        .says("i2c-1\ti2c")
        .says("\n20: 20 21 22 23 --");
    assert_eq!(ran.stdout.matches("--").count(), (0x08..=0x77).count() - 4);
}

#[test]
#[ignore = "needs i2c-tools"]
fn i2cset_i2cget_i2ctransfer_and_i2cdump_share_one_board() {
    let script = "i2cset -y 1 0x22 0x0c 0xffff w; i2cget -y 1 0x22 0x12 w; i2ctransfer -y 1 w1@0x22 0x12 r3; i2cdump -y 1 0x22 b";
    let ran =
        Pi::new().hallsim(&["exec", "--position", "3q4/8/8/8/8/8/8/8", "--", "sh", "-ec", script]).exits(0);
    // The module is turned, so d8 is its own a1, on GPA0.
    assert!(ran.stdout.starts_with("0xfffe\n0xfe 0xff 0x00\n"), "{}", ran.stdout);
    ran.says("00: ff ff 00 00 00 00 00 00 00 00 00 00 ff ff 00 00").says("10: 00 00 fe ff 00 00 00");
}

#[test]
#[ignore = "needs i2c-tools"]
fn i2cget_sees_pieces_move() {
    let script = "i2cset -y 1 0x20 0x0c 0xffff w; while sleep 0.05; do echo pins $(i2cget -y 1 0x20 0x12 w | cut -c3-); done";
    Pi::new().scenario(&format!("[sh, -c, '{script}']"), "", WATCH_PIECES).exits(0);
}

#[test]
#[ignore = "needs i2c-tools"]
fn exec_takes_a_board_that_names_no_controller_or_another_one() {
    let pi = Pi::new();
    pi.folder.write("pi.yaml", "modules: [{ address: 0x24, at: a1, interrupt: GPIO17 }]");
    pi.folder.write("uno.yaml", "modules: [{ address: 0x24, at: a1, interrupt: D2 }]");
    pi.folder.write(
        "mega.yaml",
        "controller: { mcu: atmega2560, firmware: missing.elf }\nmodules: [{ address: 0x24 }]",
    );
    for board in ["pi.yaml", "uno.yaml", "mega.yaml"] {
        pi.hallsim(&["exec", "--board", board, "--", "i2cdetect", "-y", "1"])
            .exits(0)
            .says("20: -- -- -- -- 24 --");
    }
}

#[test]
#[ignore = "needs i2c-tools"]
fn exec_warns_of_findings_and_writes_a_trace() {
    let pi = Pi::new();
    pi.hallsim(&["exec", "--trace", "t.jsonl", "--", "i2cget", "-y", "1", "0x20", "0x13"])
        .exits(0)
        .warns("warning:")
        .warns("float");
    assert!(pi.folder.read("t.jsonl").contains(r#""address":32,"read":false,"data":[19]"#));
}

#[test]
#[ignore = "needs python3"]
fn system_calls_behave_as_on_a_pi() {
    let pi = Pi::new();
    pi.folder.write("board.yaml", INTERRUPT_AND_BUTTON);
    pi.hallsim(&["exec", "--board", "board.yaml", "--", "python3", "system_calls.py"]).exits(0);
}

#[test]
#[ignore = "needs a C compiler"]
fn a_static_binary_waits_for_edges_through_version_1_of_the_gpio_interface() {
    let pi = Pi::new();
    pi.compile("edges");
    pi.scenario("[./edges]", INTERRUPT_AND_BUTTON, WATCH_PIECES).exits(0);
}

#[test]
#[ignore = "needs a C compiler"]
fn a_closed_line_is_free_at_once_while_other_scenarios_start_their_programs() {
    let pi = Pi::new();
    pi.compile("reclaiming");
    for number in 0..100 {
        pi.folder.write(
            &format!("many/{number}.yaml"),
            "board: { controller: { linux: [../reclaiming] } }\nsteps: [expect: { serial: done, within: 60 s }]",
        );
    }
    pi.hallsim(&["run", "many", "--jobs", "8"]).exits(0).says("100 passed");
}

#[test]
#[ignore = "needs a C compiler"]
fn new_threads_reach_their_first_sleep_before_a_request_for_edges_returns() {
    let pi = Pi::new();
    pi.compile("new_threads");
    pi.hallsim(&["exec", "--", "./new_threads"]).exits(0);
}

#[test]
#[ignore = "needs python3"]
fn the_example_program_passes_its_scenarios() {
    Pi::new().hallsim(&["run", "linux/scenarios"]).exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn smbus2_sees_pieces_move() {
    Pi::with_packages().scenario("[python3, with_smbus2.py]", "", WATCH_PIECES).exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn the_pcf8575_package_sees_pieces_move() {
    Pi::with_packages()
        .scenario("[python3, with_pcf8575.py]", "module: { expander: PCF8575 }", WATCH_PIECES)
        .exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn blinka_drives_an_mcp23017_dotstars_and_a_pin() {
    let board = "leds: [{ part: APA102, spi: spidev0.0 }, { part: LED, pin: GPIO22, name: status }]";
    let lit = r##"- expect: { led: { a1: "#102030", e8: off, h5: "#ff0000", status: on } }"##;
    Pi::with_packages()
        .scenario("[python3, with_blinka.py]", board, &format!("{WATCH_PIECES}{lit}"))
        .exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn blinka_drives_a_multiplexer_and_neopixels_on_spi() {
    let board = "
modules:
  - { address: 0x20, at: e1, mux: { address: 0x70, channel: 0 } }
  - { address: 0x20, at: a1, mux: { address: 0x70, channel: 5 } }
leds: [{ part: WS2812B, spi: spidev0.0 }]";
    let lit = r##"- expect: { led: { e1: "#102030", f1: off } }"##;
    Pi::with_packages()
        .scenario("[python3, with_multiplexer.py]", board, &format!("{WATCH_PIECES}{lit}"))
        .exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn rpi_gpio_calls_back_on_edges() {
    watch_pieces_and_button(&Pi::with_packages(), "with_rpi_gpio.py");
}

#[test]
#[ignore = "needs Python packages"]
fn gpiozero_calls_back_on_edges() {
    watch_pieces_and_button(&Pi::with_packages(), "with_gpiozero.py");
}

#[test]
#[ignore = "needs Python packages"]
fn libgpiod_reads_debounced_edges() {
    watch_pieces_and_button(&Pi::with_packages(), "with_gpiod.py");
}

#[test]
#[ignore = "needs Python packages"]
fn lgpio_programs_in_one_folder_keep_their_own_events() {
    let pi = Pi::with_packages();
    pi.folder.write(
        "board.yaml",
        format!("controller: {{ linux: [python3, with_rpi_gpio.py] }}{INTERRUPT_AND_BUTTON}"),
    );
    for name in ["one", "two", "three"] {
        pi.folder.write(&format!("many/{name}.yaml"), format!("board: ../board.yaml\nsteps:{WATCH_PIECES}"));
    }
    pi.hallsim(&["run", "many", "--jobs", "3"]).exits(0);
    assert!(!pi.folder.path(".lgd-nfy0").exists());
}

#[test]
#[ignore = "needs Python packages"]
fn a_stuck_bus_acknowledges_and_reads_as_zeros_until_the_program_clocks_it_free() {
    let steps = format!(
        "- fault: {{ stuck_sda: 5 }}\n- expect: {{ serial: nobody gave 0000, within: 60 s }}{WATCH_PIECES}"
    );
    Pi::with_packages().scenario("[python3, freeing_the_bus.py]", "", &steps).exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn an_output_keeps_driving_once_its_program_has_ended() {
    let program =
        "[python3, -c, 'import lgpio; lgpio.gpio_claim_output(lgpio.gpiochip_open(0), 22, 1); print(1)']";
    let steps = "- expect: { serial: '1', within: 60 s }\n- never: { led: { status: off }, for: 1 s }";
    Pi::with_packages().scenario(program, INTERRUPT_AND_BUTTON, steps).exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn the_original_rpi_gpio_calls_back_on_edges() {
    watch_pieces_and_button(&Pi::with_register_packages(), "with_rpi_gpio.py");
}

#[test]
#[ignore = "needs Python packages"]
fn rpi_ws281x_and_neopixel_light_a_chain_through_pwm_pcm_and_spi() {
    let pi = Pi::with_register_packages();
    let steps = r##"
- expect: { led: { a1: "#102030", b1: off, h5: "#ff0000" } }
- expect: { led: { a1: "#102030", h5: "#0000ff" } }"##;
    for library in ["rpi_ws281x", "neopixel"] {
        for (pin, feed) in
            [(18, "pin: GPIO18"), (21, "pin: GPIO21"), (10, "pin: GPIO10"), (10, "spi: spidev0.0")]
        {
            let program = format!("[python3, with_rpi_ws281x.py, {library}, '{pin}']");
            pi.scenario(&program, &format!("leds: [{{ part: WS2812B, {feed} }}]"), steps).exits(0);
        }
    }
}

#[test]
#[ignore = "needs a C compiler"]
fn threads_read_and_write_the_gpio_registers() {
    let pi = Pi::new();
    pi.compile("registers");
    let steps = "
- expect: { serial: ready, led: { status: off } }
- start: { press: { button: confirm, for: 100 ms } }
- expect: { serial: lit, led: { status: on }, within: 50 ms }
- expect: { led: { status: off } }";
    pi.scenario("[./registers]", INTERRUPT_AND_BUTTON, steps).exits(0);
}

#[test]
#[ignore = "needs python3"]
fn a_register_that_is_not_modelled_is_named() {
    let ran = Pi::new().hallsim(&["exec", "--", "python3", "spi_registers.py"]);
    ran.exits(2).says("the register at 0xfe204000, which is not modelled");
}

#[test]
#[ignore = "needs Python packages"]
fn serial0_is_the_serial_port() {
    let steps = "- expect: { serial: ready }\n- send: \"e4\\n\"\n- expect: { serial: E4 }\n- expect: { serial: timed out, within: 601 s }";
    Pi::with_packages().scenario("[python3, with_serial0.py]", "", steps).exits(0);
}

/// For a program that prints the occupied squares of the first two ranks whenever they change.
const WATCH_RANKS: &str = "
- expect: { serial: \"ffff\\n\" }
- lift: a1
- expect: { serial: \"fffe\\n\" }
- lift: g2
- expect: { serial: \"bffe\\n\" }";

#[test]
#[ignore = "needs Python packages"]
fn spidev_reads_a_chain_of_shift_registers() {
    let board = "supply: { voltage: 3.3 V }
sensor: { pullup: 10 kohm }
parts: [{ part: 74HC165, count: 2, sensors: a1-h2, pins: { PL: GPIO25, CP: GPIO11, CE: GPIO8, Q7: GPIO9 } }]";
    Pi::with_packages().scenario("[python3, scanning.py, spi]", board, WATCH_RANKS).exits(0);
}

#[test]
#[ignore = "needs Python packages"]
fn both_rpi_gpios_scan_a_reed_matrix_on_the_pins_of_i2c_and_spi() {
    let board = "parts:
- { part: reed, at: a1-h2, pins: { A: { rank: [GPIO2, GPIO3] }, B: { square: between } } }
- { part: diode, at: a1-h2, pins: { K: { square: between }, A: { file: GPIO4-GPIO11 } } }";
    for pi in [Pi::with_packages(), Pi::with_register_packages()] {
        pi.scenario("[python3, scanning.py, matrix]", board, WATCH_RANKS).exits(0);
    }
}
