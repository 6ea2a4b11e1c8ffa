//! `hallsim import`, on PCBs of our own drawing.

pub mod pcb;

use crate::support::{Folder, Ran};
use pcb::{LEDS, Pcb, SENSORS, centre, module, module_with_jumpers, squares};

fn import(folder: &Folder, text: &str, options: &[&str]) -> Ran {
    folder
        .write("my.kicad_pcb", text)
        .hallsim([&["import", "my.kicad_pcb", "-o", "board.yaml"], options].concat())
}

/// The board file without its comments, and what was printed.
#[track_caller]
fn imported(pcb: &Pcb, options: &[&str]) -> (String, Ran) {
    let folder = Folder::new();
    let ran = import(&folder, &pcb.to_text(9, true), options).exits(0);
    (keys(&folder), ran)
}

fn keys(folder: &Folder) -> String {
    folder
        .read("board.yaml")
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// The same from every version of KiCad, whether or not pads are named.
#[track_caller]
fn assert_imports_as(pcb: &Pcb, expected: &str) {
    let folder = Folder::new();
    for (kicad, has_names) in [(9, true), (8, false), (7, true), (6, false)] {
        import(&folder, &pcb.to_text(kicad, has_names), &[]).exits(0);
        assert_eq!(keys(&folder), expected, "KiCad {kicad}:\n{}", folder.read("board.yaml"));
    }
}

#[track_caller]
fn has(keys: &str, text: &str) {
    assert!(keys.contains(text), "no `{text}` in\n{keys}");
}

#[test]
fn a_module_with_jumpers_is_placed_four_times_and_plays() {
    let expected = format!(
        "controller: {{ board: uno }}
stack: {{ pitch: 40 mm }}
sensor: {{ part: DRV5023FA }}
i2c: {{ pullup: 2.05 kohm }}
supply: {{ voltage: 5 V }}
module:
  expander: MCP23017
  capacitors: {{ bulk: 470 uF, per_square: 100 nF }}
  sensors: [{SENSORS}]
  leds: [{LEDS}]
modules:
  - {{ address: 0x20, at: a1 }}
  - {{ address: 0x21, at: e1 }}
  - {{ address: 0x22, at: a5 }}
  - {{ address: 0x23, at: e5 }}
leds:
  - {{ part: WS2812B, pin: D6 }}
"
    );
    assert_imports_as(&module_with_jumpers(), &expected);
    let folder = Folder::new();
    folder
        .write("board.yaml", expected)
        .hallsim(["check", "--board", "board.yaml", "--brightness", "25%"])
        .exits(0);
    let scenario =
        "board: board.yaml\nsteps: [wait: 2 s, play: { moves: e4 e5 }, expect: { game: { moves: e4 e5 } }]";
    folder.write("s.yaml", scenario).hallsim(["run", "s.yaml"]).exits(0);
}

#[test]
fn straps_on_rails_give_one_address_and_a1_turns_the_squares() {
    let pcb = module("DRV5032FA", ["+5V", "GND", "+5V"]);
    let (keys, ran) = imported(&pcb, &[]);
    has(&keys, "modules:\n  - { address: 0x25, at: a1 }\nleds:");
    has(&keys, "i2c: { pullup: 8.2 kohm }");
    ran.warns("a1 is the lower left corner, at H1").warns("J1 (Conn_01x07)").warns("H20").warns("INTA of U1");
    // Seen from the PCB's right, its d1 is a1, and its a1 is a4. From behind, d1 is a1 and a1 is d1.
    has(&imported(&pcb, &["--a1", "h4"]).0, "sensors: [a3, a4, a2, a1, b4, b3, b2, b1, c1,");
    has(&imported(&pcb, &["--a1", "H16"]).0, "sensors: [c4, d4, b4, a4, d3,");
    has(&imported(&pcb, &["--side", "back"]).0, "sensors: [c1, d1, b1, a1, d2,");
    let (folder, text) = (Folder::new(), pcb.to_text(8, true));
    import(&folder, &text, &["--a1", "H2"]).exits(2).says("H2 is not in a corner");
    import(&folder, &text, &["--a1", "U1"]).exits(2).says("no sensor or LED has the reference `U1`");
}

#[test]
fn an_unknown_part_is_named_and_stops_the_import_if_the_squares_need_it() {
    let (folder, mut pcb) = (Folder::new(), module("XH 77", ["GND"; 3]));
    pcb.add("U7", "DS3231", "=SDA =SCL =GND =+5V");
    let text = pcb.to_text(7, true);
    import(&folder, &text, &[]).exits(2).says("`XH 77` (H1, H2, H3 and 13 more)").says("--as 'XH 77'=PART");
    import(&folder, &text, &["--as", "XH77=A3144"]).exits(2).says("did you mean `XH 77`?");
    import(&folder, &text, &["--as", "XH 77=A314"]).exits(2).says("did you mean `A3144`?");
    assert!(!folder.path("board.yaml").exists());
    import(&folder, &text, &["--as", "xh 77=A3144"])
        .exits(0)
        .warns("`DS3231` (U7)")
        .warns("--as DS3231=PART");
    has(&folder.read("board.yaml"), "`DS3231` (U7)");
    has(&keys(&folder), "sensor: { part: A3144 }");
}

/// Eight 74HC165s, each with a rank of switches and their pull-ups. U1 is next to the controller.
fn shift_registers(controller: &str) -> Pcb {
    let mut pcb = Pcb::default();
    for ((square, file, rank), number) in squares(8).zip(1..) {
        pcb.at(centre(file, rank), &format!("H{number}"), "A3144", &format!("VCC=VCC GND=GND OUT={square}"));
        pcb.add(&format!("R{number}"), "4k7", &format!("=VCC ={square}"));
    }
    for rank in 1..=8 {
        let from = if rank == 8 { "GND".into() } else { format!("q{}", rank + 1) };
        let pads = format!(
            "~{{PL}}=load CP=clock D4=e{rank} D5=f{rank} D6=g{rank} D7=h{rank} ~{{Q7}}= GND=GND Q7=q{rank} DS={from} \
             D0=a{rank} D1=b{rank} D2=c{rank} D3=d{rank} ~{{CE}}=GND VCC=VCC"
        );
        pcb.add(&format!("U{rank}"), "SN74HC165N", &pads);
    }
    pcb.nano(controller, "D9=load D13=clock D12=q1");
    pcb
}

#[test]
fn a_chain_of_shift_registers_is_one_entry() {
    let expected = "controller: { board: nano }
stack: { pitch: 40 mm }
sensor: { part: A3144, pullup: 4.7 kohm }
supply: { voltage: 5 V }
parts:
  - { part: 74HC165, name: u1, count: 8, sensors: a1-h8, pins: { PL: D9, CP: D13, Q7: D12 } }
";
    assert_imports_as(&shift_registers("Arduino_Nano_v3.x"), expected);
    let (keys, ran) = imported(&shift_registers("Arduino_Nano_Every"), &[]);
    assert_eq!(keys, expected.replace("{ board: nano }", "external"));
    ran.warns("A1 (Arduino_Nano_Every) is not modelled");
    assert_eq!(imported(&shift_registers("Arduino_Nano_Every"), &["--as", "A1=nano"]).0, expected);
}

#[test]
fn a_blank_value_is_read_from_the_footprint_and_test_points_are_left_out() {
    let mut pcb = shift_registers("Arduino_Nano_v3.x");
    let (expected, _) = imported(&pcb, &[]);
    pcb.add("TP1", "TestPoint", "=q2");
    let pcb = pcb
        .relabelled("TestPoint", "TestPoint", "PinHeader_1x01")
        .relabelled("A3144", "~", "A3144")
        .relabelled("SN74HC165N", "~", "DIP-16");
    let folder = Folder::new();
    import(&folder, &pcb.to_text(9, true), &[]).exits(2).says("know: `DIP-16` (U1,").says("--as DIP-16=PART");
    assert_eq!(imported(&pcb, &["--as", "DIP-16=74HC165"]).0, expected);
    // A package's size is no resistance.
    let pcb = pcb.relabelled("4k7", "~", "0603");
    import(&folder, &pcb.to_text(9, true), &["--as", "DIP-16=74HC165"]).exits(2).says("know: `0603` (R1,");
}

#[test]
fn a_sensor_or_an_led_with_its_supply_reversed_or_missing_is_named() {
    let sound = || module("DRV5023FA", ["GND"; 3]);
    let (_, ran) = imported(&sound(), &[]);
    assert!(!(ran.stdout + &ran.stderr).contains("Check the PCB"));
    let (x, y) = centre(3, 3);
    for (reference, value, at, pads) in [
        ("H16", "DRV5023FA", (x, y), "VCC=GND OUT=/d4 GND=+5V"),
        ("D16", "WS2812B", (x + 9.0, y - 9.0), "VDD=GND DOUT=led1 VSS=+5V DIN=led0"),
        ("D16", "WS2812B", (x + 9.0, y - 9.0), "VDD= DOUT=led1 VSS=GND DIN=led0"),
    ] {
        let (_, ran) = imported(sound().without(reference).at(at, reference, value, pads), &[]);
        ran.warns(&format!("the supply pads of {reference} are not wired as"));
    }
}

#[test]
fn a_missing_pull_up_stays_missing() {
    let (keys, _) = imported(&shift_registers("Arduino Nano").without("R64"), &[]);
    has(&keys, "sensor: { part: A3144 }");
    has(&keys, "part: resistor\n    at: [a1-h7, a8-g8]");
}

#[test]
fn a_matrix_is_written_by_rank_and_file_whichever_way_round_its_reeds_are() {
    let mut pcb = Pcb::default();
    for ((square, file, rank), number) in squares(8).zip(1..) {
        let pads = if number % 3 == 0 {
            format!("1=row{rank} 2={square}")
        } else {
            format!("1={square} 2=row{rank}")
        };
        pcb.at(centre(file, rank), &format!("SW{number}"), "SW_Reed", &pads);
        pcb.add(&format!("D{number}"), "1N4148W", &format!("K={square} A=column{file}"));
    }
    let rows: String = (0..8).map(|rank| format!("D{}=row{rank} ", rank + 2)).collect();
    let columns =
        "D10=column0 D11=column1 D12=column2 D13=column3 A0=column4 A1=column5 A2=column6 A3=column7";
    pcb.nano("Arduino_Nano", &format!("{rows}{columns} D1=go")).add("SW70", "SW_Push", "1=GND 2=go");
    let expected = "controller: { board: nano, serial: none }
stack: { pitch: 40 mm }
sensor: { part: reed }
supply: { voltage: 5 V }
parts:
  - { part: sensor, at: a1-h8, pins: { A: { rank: D2-D9 }, B: { square: between } } }
  - { part: diode, at: a1-h8, pins: { A: { file: [D10-D13, A0-A3] }, K: { square: between } } }
  - { part: button, name: sw70, pins: { A: D1, B: ground } }
";
    assert_imports_as(&pcb, expected);
}

#[test]
fn multiplexers_behind_a_connector_get_an_external_controller_and_corner_leds_are_shared() {
    let mut pcb = Pcb::default();
    for ((square, file, rank), number) in squares(4).zip(1..) {
        pcb.at(
            centre(file, rank),
            &format!("H{number}"),
            "DRV5055A3",
            &format!("VCC=+3V3 OUT={square} GND=GND"),
        );
    }
    let channel = |number: usize| format!("I{number}={} ", squares(4).nth(15 - number).unwrap().0);
    let [low, high] = [0..8, 8..16].map(|channels| channels.rev().map(channel).collect::<String>());
    let pads = format!("COM=/SIG {low}S0=SEL0 S1=SEL1 GND=GND S3=SEL3 S2=SEL2 ~{{E}}=GND {high}VCC=+3V3");
    pcb.add("U1", "CD74HC4067M", &pads).add("U2", "AMS1117-3.3", "GND=GND VO=+3V3 VI=+5V");
    pcb.at((70.0, 380.0), "D1", "SK6812MINI", "VSS=GND DIN=shifted VDD=+5V DOUT=on");
    pcb.at((30.0, 420.0), "D2", "SK6812MINI", "VSS=GND DIN=on VDD=+5V DOUT=");
    pcb.add("U3", "74AHCT1G125", "OE=GND A=LEDS GND=GND Y=shifted VCC=+5V");
    pcb.add("J1", "Conn_01x08", "=+5V =GND =/SIG =SEL0 =SEL1 =SEL2 =SEL3 =LEDS");
    let expected = "controller: external
stack: { pitch: 40 mm }
sensor: { part: DRV5055A3 }
supply: { voltage: 3.3 V }
parts:
  - { part: 74HC4067, name: u1, sensors: d4-a1, pins: { Z: SIG, S0: SEL0, S1: SEL1, S2: SEL2, S3: SEL3 } }
leds:
  - { part: SK6812, pin: LEDS, squares: [[a1, b1, a2, b2], a1], supply: 5 V, level_shifter: true }
";
    assert_imports_as(&pcb, expected);
    imported(&pcb, &[]).1.warns("part of the supply: U2 (AMS1117-3.3)");
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_loses_nothing() {
    let (folder, good) = (Folder::new(), module_with_jumpers().to_text(9, true));
    let mut doubled = module_with_jumpers();
    doubled.at((52.0, 401.0), "H17", "DRV5023FA", "VCC=+5V OUT=x GND=GND");
    for (text, cause) in [
        ("", "not a KiCad PCB"),
        ("(kicad_sch (version 20231120))", "not a KiCad PCB"),
        ("(kicad_pcb (version 20221018))", "has no footprints"),
        (&good[..good.len() / 2], "cut short"),
        (&format!("(kicad_pcb {}", "(".repeat(100_000)), "nested too deeply"),
        (&good.replacen("(at 50 400)", "(at NaN 400)", 1), "not two lengths"),
        (&doubled.to_text(9, true), "H17 is on the same square as H1"),
    ] {
        import(&folder, text, &[]).exits(2).says("my.kicad_pcb").says(cause);
    }
    import(&folder, &format!("\u{feff}{}", good.replace('\n', "\r\n")), &[]).exits(0);
    folder.write("board.yaml", folder.read("board.yaml") + "stack: { gap: 4 mm }\n");
    import(&folder, &good, &[]).exits(2).says("--force");
    folder.hallsim(["import", "my.kicad_pcb", "-o", "my.kicad_pcb", "--force"]).exits(2).says("an input");
}
