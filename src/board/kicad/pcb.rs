//! The footprints of a `.kicad_pcb` file.

use crate::input::{Error, Place, Source};
use kiutils_sexpr::{Atom, Node, ParseError};
use std::{collections::HashMap, sync::Arc};

const MAX_FOOTPRINTS: usize = 4096;
const MAX_PADS: usize = 1024;
/// KiCad's own limit, in millimetres.
const FURTHEST: f64 = 2200.0;

/// An index among a PCB's nets.
pub type Net = usize;

pub struct Pcb {
    pub source: Arc<Source>,
    /// In the order of their references.
    pub footprints: Vec<Footprint>,
    pub nets: Vec<String>,
}

pub struct Footprint {
    pub reference: String,
    pub value: String,
    /// Its name in its library.
    pub name: String,
    /// The middle of its pads, in millimetres, with y upwards as seen from the front.
    pub centre: [f64; 2],
    pub is_on_back: bool,
    pub is_fitted: bool,
    /// One for each number.
    pub pads: Vec<Pad>,
    /// Where it begins in the file.
    pub offset: usize,
}

pub struct Pad {
    pub number: String,
    /// The name of its pin in the schematic, which KiCad 5 does not save.
    pub function: String,
    pub net: Option<Net>,
}

impl Footprint {
    pub fn net_on(&self, number: usize) -> Option<Net> {
        self.pads.iter().find(|pad| pad.number.parse() == Ok(number))?.net
    }

    pub fn nets(&self) -> impl Iterator<Item = Net> {
        self.pads.iter().filter_map(|pad| pad.net)
    }

    /// Its value, or its name in its library if the value was left blank, which KiCad saves as `~`.
    pub fn label(&self) -> &str {
        if ["", "~"].contains(&self.value.as_str()) { &self.name } else { &self.value }
    }

    /// The letters of its reference, in capitals.
    pub fn prefix(&self) -> String {
        self.reference.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_uppercase()
    }
}

/// `(head word word (head ...) ...)`.
#[derive(Clone, Copy)]
struct List<'a> {
    items: &'a [Node],
    offset: usize,
}

impl<'a> List<'a> {
    fn of(node: &'a Node) -> Option<Self> {
        match node {
            Node::List { items, span } => Some(Self { items, offset: span.start }),
            Node::Atom { .. } => None,
        }
    }

    /// With the head first.
    fn words(self) -> impl Iterator<Item = &'a str> {
        self.items.iter().filter_map(|item| match item {
            Node::Atom { atom: Atom::Symbol(word) | Atom::Quoted(word), .. } => Some(word.as_str()),
            Node::List { .. } => None,
        })
    }

    fn word(self, index: usize) -> &'a str {
        self.words().nth(index).unwrap_or_default()
    }

    fn all(self, head: &'a str) -> impl Iterator<Item = Self> {
        self.items.iter().filter_map(Self::of).filter(move |list| list.word(0) == head)
    }

    fn first(self, head: &'a str) -> Option<Self> {
        self.all(head).next()
    }

    /// x, y and the angle.
    fn position(self) -> Option<[f64; 3]> {
        let number = |word: &str| word.parse().ok().filter(|number: &f64| number.abs() < FURTHEST);
        let Some(at) = self.first("at") else { return Some([0.0; 3]) };
        Some([number(at.word(1))?, number(at.word(2))?, number(at.word(3)).unwrap_or(0.0)])
    }
}

pub fn place(source: &Arc<Source>, offset: usize) -> Place {
    let before = source.text.get(..offset).unwrap_or_default();
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    source.place(before.matches('\n').count() + 1, column)
}

impl Pcb {
    pub fn read(source: &Arc<Source>) -> Result<Self, Error> {
        let refuse = |cause: &str| Error::in_file(&source.path, cause);
        if !source.text.trim_start().trim_start_matches('(').trim_start().starts_with("kicad_pcb") {
            let help =
                "give the project's .kicad_pcb file, since the squares come from where the sensors lie";
            return Err(refuse("this is not a KiCad PCB").help(help));
        }
        let document = kiutils_sexpr::parse_one(&source.text).map_err(|cause| match cause {
            ParseError::UnexpectedEof => refuse("it is cut short: a bracket or a quote is not closed"),
            ParseError::ExpectedSingleRoot(_) => refuse("there is more after the PCB's last bracket"),
            ParseError::UnexpectedToken(at) => place(source, at).error("this bracket closes nothing"),
            ParseError::MaxNestingExceeded(at) => place(source, at).error("brackets are nested too deeply"),
        })?;
        let root = document.nodes.iter().filter_map(List::of);
        let lists: Vec<List> =
            root.flat_map(|root| root.all("footprint").chain(root.all("module"))).collect();
        if lists.is_empty() {
            return Err(refuse("this PCB has no footprints").help("lay it out in KiCad first"));
        }
        if lists.len() > MAX_FOOTPRINTS {
            return Err(refuse(&format!("more than the limit of {MAX_FOOTPRINTS} footprints")));
        }
        let mut pcb = Self { source: source.clone(), footprints: Vec::new(), nets: Vec::new() };
        let mut known = HashMap::new();
        for list in lists {
            let footprint = pcb.footprint(list, &mut known);
            pcb.footprints.push(footprint.map_err(|cause| place(source, list.offset).error(cause))?);
        }
        pcb.footprints.sort_by_cached_key(|footprint| {
            (footprint.prefix(), footprint.reference.len(), footprint.reference.clone())
        });
        Ok(pcb)
    }

    fn footprint<'a>(
        &mut self,
        list: List<'a>,
        known: &mut HashMap<&'a str, Net>,
    ) -> Result<Footprint, String> {
        let misplaced = "a position in this footprint is not two lengths in millimetres";
        // KiCad 8 made properties of the texts.
        let field = |name: &str| {
            let mut fields = list.all("property").chain(list.all("fp_text"));
            fields
                .find(|field| field.word(1).eq_ignore_ascii_case(name))
                .map_or("", |field| field.word(2))
                .trim()
        };
        if list.all("pad").count() > MAX_PADS {
            return Err(format!("more than the limit of {MAX_PADS} pads"));
        }
        let (mut pads, mut spots): (Vec<Pad>, _) = (Vec::new(), Vec::new());
        for pad in list.all("pad").filter(|pad| !pad.word(1).is_empty()) {
            spots.push(pad.position().ok_or(misplaced)?);
            let name = pad.first("net").and_then(|net| net.words().skip(1).last()).unwrap_or_default();
            let net = (!name.is_empty() && !name.starts_with("unconnected-")).then(|| {
                *known.entry(name).or_insert_with(|| {
                    self.nets.push(name.replace("{slash}", "_"));
                    self.nets.len() - 1
                })
            });
            let function = pad.first("pinfunction").map_or("", |function| function.word(1)).into();
            match pads.iter_mut().find(|known| known.number == pad.word(1)) {
                Some(twin) => twin.net = twin.net.or(net),
                None => pads.push(Pad { number: pad.word(1).into(), function, net }),
            }
        }
        let middle = |axis: usize| {
            let along = || spots.iter().map(|spot| spot[axis]);
            along()
                .reduce(f64::min)
                .zip(along().reduce(f64::max))
                .map_or(0.0, |(low, high)| low.midpoint(high))
        };
        // In the file, y runs downwards and angles anticlockwise.
        let ([x, y, angle], [right, down]) = (list.position().ok_or(misplaced)?, [middle(0), middle(1)]);
        let (sin, cos) = libm::sincos(angle.to_radians());
        let is_marked = list.all("attr").flat_map(List::words).any(|word| word == "dnp");
        Ok(Footprint {
            reference: field("reference").into(),
            value: field("value").into(),
            name: list.word(1).rsplit(':').next().unwrap_or_default().into(),
            centre: [x + right * cos + down * sin, -y + right * sin - down * cos],
            is_on_back: list.first("layer").is_some_and(|layer| layer.word(1) == "B.Cu"),
            is_fitted: !is_marked && !super::pattern!(r"\b(DNP|DNF|DNI)\b").is_match(field("value")),
            pads,
            offset: list.offset,
        })
    }
}
