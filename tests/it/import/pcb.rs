//! PCB files to import, in the forms that KiCad's versions save.

use std::fmt::Write;

#[derive(Clone, Default)]
pub struct Pcb {
    footprints: Vec<Footprint>,
}

#[derive(Clone)]
struct Footprint {
    reference: String,
    value: String,
    name: String,
    at: (f64, f64),
    /// From pad 1 up, the pin's name and its net. Either may be empty.
    pads: Vec<(String, String)>,
}

/// Each square of a board with so many files and ranks: its name, its file and its rank.
pub fn squares(size: usize) -> impl Iterator<Item = (String, usize, usize)> {
    (0..size).flat_map(move |rank| {
        (0..size).map(move |file| (format!("{}{}", char::from(b'a' + file as u8), rank + 1), file, rank))
    })
}

/// Where a square of 40 mm is drawn, with a1 at the lower left.
pub fn centre(file: usize, rank: usize) -> (f64, f64) {
    (50.0 + 40.0 * file as f64, 400.0 - 40.0 * rank as f64)
}

impl Pcb {
    /// `pads` is such as `VCC=+5V OUT=s1 NC=`.
    pub fn at(&mut self, at: (f64, f64), reference: &str, value: &str, pads: &str) -> &mut Self {
        let pads = pads.split_whitespace().map(|pad| pad.split_once('=').unwrap());
        let pads = pads.map(|(function, net)| (function.into(), net.into())).collect();
        self.footprints.push(Footprint {
            reference: reference.into(),
            value: value.into(),
            name: "Package".into(),
            at,
            pads,
        });
        self
    }

    /// Beside the squares.
    pub fn add(&mut self, reference: &str, value: &str, pads: &str) -> &mut Self {
        self.at((5.0, 5.0), reference, value, pads)
    }

    pub fn without(mut self, reference: &str) -> Self {
        self.footprints.retain(|footprint| footprint.reference != reference);
        self
    }

    /// Gives the footprints that have one value another, and a name in their library.
    pub fn relabelled(mut self, old: &str, value: &str, name: &str) -> Self {
        for footprint in self.footprints.iter_mut().filter(|footprint| footprint.value == old) {
            (footprint.value, footprint.name) = (value.into(), name.into());
        }
        self
    }

    /// A Nano with these nets on its pins, such as `D9=load`.
    pub fn nano(&mut self, value: &str, nets: &str) -> &mut Self {
        let pins = "D1 D0 ~{RESET} GND D2 D3 D4 D5 D6 D7 D8 D9 D10 D11 D12 D13 3V3 AREF A0 A1 A2 A3 A4 A5 A6 A7 +5V ~{RESET} GND VIN";
        let nets = format!("{nets} GND=GND +5V=VCC");
        let pad = |pin| {
            nets.split(' ')
                .find(|pad| pad.starts_with(&format!("{pin}=")))
                .map_or(format!("{pin}="), String::from)
        };
        self.add("A1", value, &pins.split(' ').map(pad).collect::<Vec<_>>().join(" "))
    }

    /// With `has_names`, pads have their pins' names, as they do in a PCB that was made from a schematic.
    pub fn to_text(&self, kicad: u8, has_names: bool) -> String {
        let version = [20211014, 20221018, 20240108, 20241229][usize::from(kicad - 6)];
        let mut nets = vec![""];
        let mut body = String::new();
        for Footprint { reference, value, name, at: (x, y), pads } in &self.footprints {
            let fields = if kicad < 8 {
                ["fp_text reference", "fp_text value"]
            } else {
                [r#"property "Reference""#, r#"property "Value""#]
            };
            write!(body, r#"  (footprint "Ours:{name}" (layer "F.Cu") (tstamp 5e1f-00) (at {x} {y})"#)
                .unwrap();
            writeln!(body, r#" ({} "{reference}" (at 0 -2)) ({} "{value}" (at 0 2))"#, fields[0], fields[1])
                .unwrap();
            for ((function, net), number) in pads.iter().zip(1..) {
                if !nets.contains(&net.as_str()) {
                    nets.push(net);
                }
                let index = nets.iter().position(|known| known == net).unwrap();
                let function =
                    if has_names { format!(r#" (pinfunction "{function}")"#) } else { String::new() };
                let x = number % 2 * 2 - 1;
                writeln!(
                    body,
                    r#"    (pad "{number}" smd rect (at {x} 0) (size 1 1) (net {index} "{net}"){function})"#
                )
                .unwrap();
            }
            body += "  )\n";
        }
        let nets: String =
            nets.iter().zip(0..).map(|(net, index)| format!("  (net {index} \"{net}\")\n")).collect();
        format!("(kicad_pcb (version {version}) (generator pcbnew)\n{nets}{body})\n")
    }
}

/// The squares on GPA0 to GPB7 of [`module`], and those of its LEDs.
pub const SENSORS: &str = "b1, a1, c1, d1, a2, b2, c2, d2, d3, c3, b3, a3, a4, b4, c4, d4";
pub const LEDS: &str = "d4, d3, d2, d1, c1, c2, c3, c4, b4, b3, b2, b1, a1, a2, a3, a4";

/// A 4x4 module of an MCP23017, with these nets on A0 to A2. H1 is on a1, H4 on d1, and H16 on d4.
pub fn module(sensor: &str, straps: [&str; 3]) -> Pcb {
    let mut pcb = Pcb::default();
    for ((square, file, rank), number) in squares(4).zip(1..) {
        let (x, y) = centre(file, rank);
        let place = LEDS.split(", ").position(|led| led == square).unwrap();
        pcb.at((x, y), &format!("H{number}"), sensor, &format!("VCC=+5V OUT=/{square} GND=GND"));
        let pads = format!("VDD=+5V DOUT=led{} VSS=GND DIN=led{place}", place + 1);
        pcb.at((x + 9.0, y - 9.0), &format!("D{number}"), "WS2812B", &pads);
        pcb.add(&format!("C{number}"), "100n", "=+5V =GND");
    }
    let port = |name: &str, skip: usize| {
        let squares = SENSORS.split(", ").skip(skip).take(8).zip(0..);
        squares.map(|(square, bit)| format!("GP{name}{bit}=/{square} ")).collect::<String>()
    };
    let [a0, a1, a2] = straps;
    let control = format!(
        "VDD=+5V VSS=GND NC= SCK=SCL SDA=SDA NC= A0={a0} A1={a1} A2={a2} ~{{RESET}}=reset INTB= INTA=int"
    );
    pcb.add("U1", "MCP23017-E/SO", &format!("{}{control} {}", port("B", 8), port("A", 0)));
    pcb.add("R1", "10k", "=reset =+5V").add("R2", "8K2", "=SDA =+5V").add("R3", "8.2k", "=+5V =SCL");
    pcb.add("R4", "330R", "=data =led0").add("C17", "100nF", "=+5V =GND").add(
        "C18",
        "470uF 10V",
        "=+5V =GND",
    );
    pcb.add("J1", "Conn_01x07", "=+5V =GND =SDA =SCL =int =data =led16").add("H20", "MountingHole", "");
    pcb
}

/// That, with its address set by open jumpers against pull-downs.
pub fn module_with_jumpers() -> Pcb {
    let mut pcb = module("DRV5023FAQDBZR", ["/A0", "/A1", "/A2"]);
    for bit in 0..3 {
        pcb.add(&format!("R1{bit}"), "10k", &format!("=/A{bit} =GND"));
        pcb.add(&format!("JP{bit}"), "SolderJumper_2_Open", &format!("A=/A{bit} B=+5V"));
    }
    pcb
}
