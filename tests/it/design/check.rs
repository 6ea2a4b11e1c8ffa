use super::{
    assert_near, json,
    oracle::{self, Cylinder},
    support::{Folder, Ran},
};
use serde_json::Value;

fn check(board: &str, options: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("b.yaml", board);
    folder.hallsim([&["check", "--board", "b.yaml"], options].concat())
}

fn kinds(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|problem| problem["kind"].as_str().unwrap()).collect()
}

#[test]
fn the_default_board_passes_with_the_erratum_as_a_warning() {
    let folder = Folder::new();
    folder
        .hallsim(["check"])
        .exits(0)
        .says("warning: an MCP23017's GPA7 and GPB7")
        .says("no problems, 1 warning");
    let report = json(&folder.hallsim(["check", "--json"]));
    assert_eq!((kinds(&report["problems"]), kinds(&report["warnings"])), (vec![], vec!["erratum"]));
}

/// The RP2040's datasheet allows a pin 0.5 V over its 3.3 V supply.
#[test]
fn five_volts_on_a_pin_of_an_rp2040_is_a_problem() {
    let multiplexer = "sensor: { pullup: 10 kohm }\n\
        parts: [{ part: 74HC151, sensors: a1-h1, pins: { S0: GP2, S1: GP3, S2: GP4, Y: GP5 } }]";
    let expanders = "";
    for wiring in [multiplexer, expanders] {
        let on = |volts| format!("controller: {{ mcu: rp2040 }}\nsupply: {{ voltage: {volts} }}\n{wiring}");
        let problems = |volts| json(&check(&on(volts), &["--json"]))["problems"].clone();
        assert!(kinds(&problems("5 V")).contains(&"over_voltage"), "{wiring}");
        assert!(!kinds(&problems("3.3 V")).contains(&"over_voltage"), "{wiring}");
        check(&on("5 V"), &[]).exits(1).says("can take 3.8 V");
    }
}

#[test]
fn distances_agree_with_coulombs_law_to_a_hundredth_of_a_millimetre() {
    let other = "magnet: { diameter: 8 mm, height: 3 mm, count: 1, grade: N52 }\n\
                 stack: { pitch: 40 mm, gap: 7 mm }\nsensor: { part: DRV5023AJ }";
    let wide = Cylinder { diameter: 8.0, height: 3.0, remanence: 1460.0 };
    for (board, magnet, [weakest, strongest], gap, pitch, operate, release) in [
        ("", oracle::DEFAULT, [1170.0, 1220.0], 6.0, 50.0, [1.8, 3.5, 6.8], [0.5, 2.0]),
        (other, wide, [1430.0, 1480.0], 7.0, 40.0, [3.0, 6.9, 12.0], [1.0, 3.2]),
    ] {
        let report = json(&check(board, &["--json"]).exits(0));
        // At 40 and at 10 degrees, with 0.12 % lost for each degree over 20.
        let weak = Cylinder { remanence: weakest * 0.976, ..magnet };
        let strong = Cylinder { remanence: strongest * 1.012, ..magnet };
        for (case, (dull, needs), (keen, trips, releases)) in [
            ("typical", (magnet, operate[1]), (magnet, operate[1], release[1])),
            ("worst", (weak, operate[2]), (strong, operate[0], release[0])),
        ] {
            for (key, wanted) in [
                ("margin", dull.axial(gap, 0.0) / needs),
                ("placement_tolerance_mm", dull.offset_of(needs, gap)),
                ("full_board_tolerance_mm", dull.offset_of(needs - dull.full_board(gap, pitch), gap)),
                ("set_down_height_mm", dull.height_of(needs, gap, 0.0)),
                ("lift_height_mm", keen.height_of(releases, gap, 0.0)),
                ("overhead_height_mm", keen.height_of(trips, gap, 0.0)),
                ("overhead_field_mt", keen.axial(gap + 40.0, 0.0)),
                ("crosstalk_mt", keen.full_board(gap, pitch)),
            ] {
                assert_near(&report[key][case], wanted, 0.01);
            }
        }
    }
}

#[test]
fn each_problem_comes_with_a_fix_that_works() {
    let two_modules = |second| format!("modules: [{{ address: 0x20, at: a1 }}, {{ at: e1, {second} }}]");
    let (clashing, restrapped) = (two_modules("address: 0x20"), two_modules("address: 0x21"));
    let eight_pins = "module: { expander: TCA6408A, sensors: [a1] }";
    let pulled_up =
        format!("{eight_pins}\nsensor: {{ pullup: 10 kohm }}\nmodules: [{{ address: 0x20, at: a1 }}]");
    let floating = pulled_up.replace("10 kohm", "none");
    #[rustfmt::skip]
    let cases = [
        ("not_sensed", "stack: { gap: 16 mm }", "a gap of 9.5 mm", "stack: { gap: 9.5 mm }"),
        ("not_sensed", "sensor: { part: A3144 }", "magnets 8 mm across", "{ sensor: { part: A3144 }, magnet: { diameter: 8 mm } }"),
        ("crosstalk", "{ sensor: { part: DRV5032FA }, stack: { pitch: 25 mm } }", "DRV5023FA", "stack: { pitch: 25 mm }"),
        ("overhead", "magnet: { diameter: 20 mm, height: 5 mm }", "12 mm across", "magnet: { diameter: 12 mm, height: 5 mm }"),
        ("address_clash", &clashing, "such as 0x21", &restrapped),
        ("rise_time", "i2c: { pullup: 4.7 kohm, clock: 400 kHz }", "run the bus at 100 kHz", "i2c: { pullup: 4.7 kohm, clock: 100 kHz }"),
        ("rise_time", "i2c: { pullup: none, capacitance: 100 pF, clock: 400 kHz }", "with 3.3 kohm", "i2c: { pullup: 3.3 kohm, capacitance: 100 pF }"),
        ("pullup_too_strong", "i2c: { pullup: 550 ohm }", "with 2.2 kohm", ""),
        ("clock_too_fast", "{ i2c: { clock: 1 MHz, capacitance: 50 pF }, module: { expander: PCF8575 } }", "at 400 kHz", "module: { expander: PCF8575 }"),
        ("floating_input", &floating, "pullup: 10 kohm", &pulled_up),
        ("supply_voltage", "supply: { voltage: 3.3 V }", "or the part", "{ supply: { voltage: 3.3 V }, leds: [] }"),
        ("power_budget", "supply: { limit: 500 mA }", "more than 4.13 A", "supply: { limit: 4.14 A }"),
        ("rail_sag", "supply: { resistance: 2 ohm }", "under 1.47 ohm", "supply: { resistance: 1.46 ohm }"),
        ("rail_dip", "module: { capacitors: { bulk: none } }", "220 uF", "module: { capacitors: { bulk: 220 uF } }"),
    ];
    for (kind, board, advice, mended) in cases {
        let problems = &json(&check(board, &["--json"]).exits(1))["problems"];
        assert_eq!(kinds(problems), [kind], "{board}");
        assert!(problems[0]["fix"].as_str().unwrap().contains(advice), "{problems:#}");
        check(mended, &[]).exits(0);
    }
}

#[test]
fn any_two_i2c_parts_may_clash() {
    let clashes = |parts: &str| {
        let board = format!("modules: [{{ address: 0x20, at: a1 }}]\nparts: [{parts}]");
        kinds(&json(&check(&board, &["--json"]))["problems"]).contains(&"address_clash")
    };
    assert!(clashes("{ part: ADS1115, address: 0x48 }, { part: ADS1015, address: 0x48 }"));
    assert!(!clashes("{ part: ADS1115, address: 0x48 }, { part: ADS1015, address: 0x49 }"));
    assert!(clashes("{ part: stub, address: 0x20 }"));
    let behind =
        |channel| format!("{{ part: stub, address: 0x68, mux: {{ address: 0x70, channel: {channel} }} }}");
    assert!(!clashes(&format!("{}, {}", behind(0), behind(1))));
    assert!(clashes(&format!("{}, {{ part: HT16K33, address: 0x70 }}", behind(0))));
}

#[test]
fn what_a_board_can_live_with_is_a_warning() {
    let behind = |channel, at| format!("{{ address: 0x20, at: {at}, mux: {{ channel: {channel} }} }}");
    for (kind, board) in [
        ("placement", "stack: { gap: 10 mm }"),
        ("two_squares", "stack: { pitch: 16 mm, gap: 4 mm }\nmagnet: { diameter: 10 mm }"),
        ("lift", "magnet: { diameter: 10 mm }"),
        ("reverse_lobe", "sensor: { part: DRV5033FA }\nstack: { gap: 3 mm }"),
        ("logic_level", "controller: { linux: [python3, board.py] }"),
        ("bus_capacitance", "i2c: { capacitance: 450 pF, clock: 100 kHz }"),
        ("unwired", &format!("modules: [{}, {}]", behind(0, "a1"), behind(1, "e1"))),
    ] {
        let ran = check(board, &["--json"]);
        assert!(kinds(&json(&ran)["warnings"]).contains(&kind), "{board}: {}", ran.stdout);
    }
}

#[test]
fn a_usb_supply_is_enough_at_the_brightness_that_is_advised() {
    let usb = "supply: { limit: 500 mA }";
    // 209 mA are left for 64 × 60 mA, which is 13.9 parts in 255.
    check(usb, &[]).exits(1).says("--brightness 13/255");
    check(usb, &["--brightness", "13/255"]).exits(0);
    check(usb, &["--brightness", "14/255"]).exits(1);
}

#[test]
fn heat_can_cost_a_marginal_board_its_margin() {
    check("stack: { gap: 10.4 mm }", &[]).exits(0);
    check("stack: { gap: 10.4 mm }", &["--temperature", "-10..80"]).exits(1).says("with worst-case parts");
}

#[test]
fn bench_readings_add_up_from_the_datasheets() {
    let readings = &json(&check("", &["--json"]))["bench"]["supply"];
    let idle = 16.0 * (2.7 + 1.0) + 1.0;
    for (index, milliamps) in
        [idle, idle + 60.0, idle + 16.0 * 20.0, idle + 16.0 * 60.0].into_iter().enumerate()
    {
        assert_near(&readings[index]["current_ma"], milliamps, 0.01);
        assert_near(&readings[index]["voltage_v"], 5.0 - 0.05 * milliamps / 1e3, 1e-3);
    }
}

#[test]
fn a_sweep_has_a_row_for_each_value() {
    for (sweep, values) in [
        ("gap=2mm..12mm", "2 mm,3 mm,4 mm,5 mm,6 mm,7 mm,8 mm,9 mm,10 mm,11 mm,12 mm"),
        ("Gap = 1cm .. 4 mm : 2.5mm", "10 mm,7.5 mm,5 mm,4 mm"),
        ("count=1..3", "1,2,3"),
        ("limit=500mA..2A:0.5A", "500 mA,1 A,1.5 A,2 A"),
        ("sensor.part=A3144, DRV5032FA", "A3144,DRV5032FA"),
    ] {
        let report = json(&check("", &["--json", "--sweep", sweep]).exits(0));
        let rows = report["sweep"]["rows"].as_array().unwrap().iter();
        assert_eq!(rows.map(|row| row["value"].as_str().unwrap()).collect::<Vec<_>>().join(","), values);
    }
    let layered = "stack: { layers: { felt: 1 mm, oak: 4 mm } }";
    let rows = &json(&check(layered, &["--json", "--sweep", "gap=5mm,15mm"]))["sweep"]["rows"];
    assert_near(&rows[0]["placement_tolerance_mm"]["typical"], 7.19, 0.01);
    assert_eq!([&rows[0]["works"], &rows[1]["works"]], [true, false]);
    check("", &["--sweep", "gap=2mm..12mm"]).says("179.0 mT").says("not_sensed");
}

#[test]
fn a_bad_sweep_is_refused_with_its_cause() {
    for (sweep, cause) in [
        ("gap", "there is no `=`"),
        ("gaps=1mm..2mm", "did you mean `gap`"),
        ("gap=2..12mm", "each need a unit"),
        ("gap=2..12", "needs a unit"),
        ("gap=1mm..2mm:0mm", "more than nothing"),
        ("gap=1mm..2mm:1e-9mm", "limit of 500"),
        ("gap=0mm..2mm", "outside 0.1 mm"),
        ("stack.gpa=1mm", "unknown key `gpa`"),
    ] {
        check("", &["--sweep", sweep]).exits(2).says(cause);
    }
}

#[test]
fn plots_are_well_formed_even_for_a_board_that_cannot_work() {
    let folder = Folder::new();
    folder.write("b.yaml", "stack: { gap: 300 mm }\nmodules: [{ address: 0x20, sensors: [a1] }]");
    for (sweep, points) in
        [(&[][..], 0), (&["--sweep", "gap=2mm..12mm"], 11 * 8), (&["--sweep", "limit=1A"], 4)]
    {
        folder.hallsim([&["check", "--board", "b.yaml", "--svg", "plots/p.svg"], sweep].concat()).exits(1);
        let svg = folder.read("plots/p.svg");
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert_eq!(document.descendants().filter(|node| node.has_tag_name("circle")).count(), points);
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    }
}

#[test]
fn a_board_with_no_sensors_is_refused() {
    for board in ["modules: []", "modules: [{ address: 0x20 }]"] {
        check(board, &[]).exits(2).says("no sensors");
    }
}

#[test]
fn a_controller_pcb_is_not_said_to_work_as_a_board() {
    let board = "modules: []\nleds: []\nparts: [{ part: SSD1306, address: 0x3c }]";
    check(board, &[]).exits(0).says("This board senses no square, but its other parts should work");
}

#[test]
fn firmware_that_cannot_be_watched_is_taken_to_use_fast_mode() {
    let board =
        |i2c: &str| format!("controller: {{ firmware: unbuilt.elf }}\ni2c: {{ pullup: 4.7 kohm, {i2c} }}");
    check(&board(""), &[]).exits(1).says("assumed to be 400 kHz, since the firmware cannot be loaded");
    check(&board("clock: 100 kHz"), &[]).exits(0).says("assumed to be 100 kHz");
    check("", &["--firmware", "unbuilt.elf"]).exits(2).says("unbuilt.elf");
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_clock_and_the_rise_time_are_those_of_a_run() {
    // 0.8473 × 150 pF × 4.7 kohm is 597 ns, and with the AVR's 35 kohm beside it 527 ns.
    for (twbr, pullups, hertz, rise_ns, status) in
        [(12, 0, 4e5, 597.0, 1), (12, 1, 4e5, 527.0, 1), (72, 1, 1e5, 527.0, 0)]
    {
        let folder = Folder::new();
        let flags = [format!("-DLATER_TWBR={twbr}"), format!("-DPULLUPS={pullups}")];
        crate::toolchain::compile(
            "tests/it/design/bus_clock.c",
            "atmega328p",
            &[&flags[0], &flags[1]],
            &folder.path(""),
        );
        let i2c = "i2c: { pullup: 4.7 kohm, clock: 100 kHz }\nsensor: { pullup: 10 kohm }";
        folder.write("b.yaml", format!("controller: {{ firmware: firmware.elf }}\n{i2c}"));
        let report = json(&folder.hallsim(["check", "--board", "b.yaml", "--json"]).exits(status));
        assert_eq!(
            (report["i2c"]["clock_hz"].as_f64(), report["i2c"]["rise_time_ns"].as_f64().map(f64::round)),
            (Some(hertz), Some(rise_ns))
        );

        folder.write("s.yaml", "board: b.yaml\nfail_on: [i2c_timing]\nsteps: [wait: 1100 ms]");
        let ran = folder.hallsim(["run", "s.yaml"]).exits(status);
        if status == 1 {
            ran.says(&format!("rises in {:.1} ns", report["i2c"]["rise_time_ns"].as_f64().unwrap()));
        }
    }
}
