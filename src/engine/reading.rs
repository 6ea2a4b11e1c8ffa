//! One account of what the players have done, and the accounts that follow from it.

use super::{computer::Computer, history::History, promotion, sensors::Sensors};
use crate::{
    chess::{Bitboard, Move, Position, Role, Square},
    units::Time,
};

// A score counts the landings that a reading explains, less what it has to assume.
const SEEN: i32 = 20;
const SLID: i32 = 2;
const CHOSEN: i32 = 4;
const BRIEF: i32 = -4;
const HIDDEN: i32 = -4;
/// More than a move earns, or any two-part slide could be read as a second move made early.
const OUT_OF_TURN: i32 = -26;
const EXCUSED: i32 = -8;
/// For each square that is wrong as a move ends, or wrong now.
const WRONG: i32 = -6;

/// How many squares may be wrong as a move ends: a reply can be under way with both hands.
const OVERLAP: usize = 3;
/// How many moves one report can reveal.
const LONGEST_CHAIN: usize = 4;
/// Reports that are closer together than this say nothing about which came first.
const SIMULTANEOUS: Time = Time::ms(50);
/// A square that was wrong this long before a move began is taken to be faulty.
const STALE: Time = Time::secs(5);
/// How long before its pawn is picked up a new queen may take the victim's place.
const QUEEN_FIRST: Time = Time::secs(3);

/// How a reading came by its last position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// A piece was seen to leave, and then to land.
    Seen,
    /// A capture whose square was empty only for an instant.
    Brief,
    /// Something was not seen, or came in an odd order.
    Inferred,
    /// The pieces were put back as they once stood.
    Restored,
}

/// What a reading is held against.
pub struct Evidence<'a> {
    pub sensors: &'a Sensors,
    pub computer: &'a Computer,
    /// The square that has just changed.
    pub changed: Option<Square>,
    /// The squares that are wrong for the game as it is shown.
    pub wrong: Bitboard,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub history: History,
    pub score: i32,
    pub basis: Basis,
    /// Squares whose last landing belongs to a move.
    pub spent: Bitboard,
    /// Squares where a piece is supposed to have landed unseen.
    pub unseen: Bitboard,
    /// A square that is taken to read wrongly.
    pub excused: Bitboard,
    /// When the last move ended.
    ended: Time,
}

/// The moves that one report has revealed so far.
#[derive(Clone, Copy, Default)]
struct Chain {
    length: usize,
    has_seen_move: bool,
    ends_hidden: bool,
}

impl Reading {
    pub fn new(history: History) -> Self {
        let none = Bitboard::EMPTY;
        let (basis, ended) = (Basis::Restored, Time::ZERO);
        Self { history, score: 0, basis, spent: Bitboard::ALL, unseen: none, excused: none, ended }
    }

    pub fn position(&self) -> &Position {
        self.history.position()
    }

    /// The squares that contradict it.
    pub fn wrong(&self, sensors: &Sensors) -> Bitboard {
        sensors.differences(self.position().occupied()) & !self.excused
    }

    pub fn merit(&self, sensors: &Sensors) -> i32 {
        self.score + WRONG * self.wrong(sensors).len() as i32
    }

    /// Takes in a change that is no move in itself.
    pub fn notice(&mut self, square: Square, sensors: &Sensors) {
        self.excused = self.excused.without(square);
        let past = sensors.past(square);
        if !sensors.occupied.contains(square) || !past.witnessed {
            return;
        }
        self.spent = self.spent.without(square);
        if self.unseen.contains(square) && !past.is_restless() {
            // The player has lifted and replaced the capturer.
            self.unseen = self.unseen.without(square);
            self.score += SEEN - HIDDEN;
            self.basis = self.basis.min(Basis::Seen);
        }
    }

    /// Follows a player who picks another piece for the promotion that was the last move.
    pub fn choose_again(&mut self, evidence: &Evidence) {
        if let Some((before, mv)) = self.history.last()
            && mv.promotion().is_some()
            && evidence.changed == Some(mv.to())
            && evidence.sensors.occupied.contains(mv.to())
            && !evidence.computer.has_turn(before.position())
            && let Some(role) = promotion::choice(before.position(), mv, evidence.sensors)
        {
            self.history = before.then(Move::new(mv.from(), mv.to(), Some(role)));
        }
    }

    /// Adds the readings in which more has happened than in this one.
    pub fn branch(&self, evidence: &Evidence, found: &mut Vec<Self>) {
        if !self.wrong(evidence.sensors).is_empty() {
            found.extend(self.restored(evidence.sensors));
        }
        self.play_on(evidence, Chain::default(), found);
    }

    /// A take-back or a new game.
    fn restored(&self, sensors: &Sensors) -> Option<Self> {
        let stands =
            |position: &Position| (sensors.differences(position.occupied()) & !self.excused).is_empty();
        let earlier = self.history.ancestry().find(|history| stands(history.position())).cloned();
        let history = earlier.or_else(|| Some(Position::start()).filter(stands).map(History::new))?;
        Some(Self { score: self.score, excused: self.excused, ..Self::new(history) })
    }

    fn play_on(&self, evidence: &Evidence, chain: Chain, found: &mut Vec<Self>) {
        let (sensors, position) = (evidence.sensors, self.position());
        if self.wrong(sensors).len() > OVERLAP + 2 * (LONGEST_CHAIN - chain.length) {
            return;
        }
        // The square that has just filled counts too: the reply to a hidden capture can land where it began.
        let left = !sensors.occupied | sensors.suspect | evidence.changed.into_iter().collect();
        let movers = left & position.occupied_by(position.side_to_move()) & !sensors.blind;
        if movers.is_empty() {
            return;
        }
        let allowed = evidence.computer.allowed(position);
        for &mv in allowed.iter().filter(|mv| movers.contains(mv.from())) {
            let Some(mut next) = self.make(mv, evidence, chain) else { continue };
            let hidden = next.unseen.contains(mv.to());
            let could_be_out_of_sight =
                |other: &Move| other.from() == mv.from() && sensors.blind.contains(other.to());
            if hidden && allowed.iter().any(could_be_out_of_sight) {
                continue;
            }
            if chain.length + 1 < LONGEST_CHAIN {
                let has_seen_move = chain.has_seen_move || !hidden;
                let longer = Chain { length: chain.length + 1, has_seen_move, ends_hidden: hidden };
                next.play_on(evidence, longer, found);
            }
            // A hidden capture looks like a piece in the hand, so only a reply makes it a reading.
            if !hidden {
                next.excuse(mv, evidence);
                let wrong = next.wrong(sensors).len();
                next.score += WRONG * wrong as i32;
                found.extend((wrong <= OVERLAP).then_some(next));
            }
        }
    }

    /// The reading after `mv`, if the board allows that it was made.
    fn make(&self, mv: Move, evidence: &Evidence, chain: Chain) -> Option<Self> {
        let (sensors, position) = (evidence.sensors, self.position());
        let mut score = self.score;
        if mv.promotion().is_some() && !evidence.computer.has_turn(position) {
            let choice = promotion::choice(position, mv, sensors);
            if mv.promotion() != Some(choice.unwrap_or(Role::Queen)) {
                return None;
            }
            score += if choice.is_some() { CHOSEN } else { 0 };
        }
        if !(sensors.occupied | sensors.suspect).contains(mv.to()) {
            return None;
        }
        let squares = squares_of(position, mv);
        let history = self.history.then(mv);
        let undone = sensors.differences(history.position().occupied()) & squares;
        if !(squares & sensors.blind).is_empty() || !undone.without(mv.from()).is_empty() {
            return None;
        }

        let (from, to) = (sensors.past(mv.from()), sensors.past(mv.to()));
        let mut next = Self {
            history,
            score,
            basis: if chain.ends_hidden { Basis::Inferred } else { Basis::Seen },
            spent: self.spent,
            unseen: self.unseen & !squares,
            excused: self.excused & !squares,
            ended: sensors.last_change(squares).at,
        };
        let doubted = self.excused | sensors.suspect;
        let Some(basis) = self.landing(mv, evidence, chain).filter(|_| undone.is_empty()) else {
            let could_hide = position.occupied().contains(mv.to()) || doubted.contains(mv.to());
            next.score += HIDDEN;
            next.unseen = next.unseen.with(mv.to());
            next.ended = from.lifted.at;
            return (could_hide && from.lifted.order > 0 && !doubted.contains(mv.from())).then_some(next);
        };
        next.spent |= squares;
        next.basis = next.basis.max(basis);
        next.score += SEEN + if basis == Basis::Seen { 0 } else { BRIEF };
        if sensors.was_slid(mv.from(), mv.to()) {
            next.score += SLID;
        }
        if doubted.contains(mv.from()) {
            next.basis = Basis::Inferred;
        }
        if to.landed.at + SIMULTANEOUS < self.ended {
            if chain.ends_hidden || self.moved_last_turn(mv.from()) {
                return None;
            }
            next.score += OUT_OF_TURN;
            next.basis = Basis::Inferred;
        }
        Some(next)
    }

    /// How well the landing of `mv`, whose target is occupied, was seen, if at all.
    fn landing(&self, mv: Move, evidence: &Evidence, chain: Chain) -> Option<Basis> {
        let sensors = evidence.sensors;
        let (from, to) = (sensors.past(mv.from()), sensors.past(mv.to()));
        if (self.excused | sensors.suspect).contains(mv.to()) {
            return None;
        }
        let in_order = from.lifted < to.landed;
        if !self.position().occupied().contains(mv.to()) {
            return Some(if in_order || mv.promotion().is_some() { Basis::Seen } else { Basis::Inferred });
        }
        let flickers = to.is_restless() && to.was_brief();
        if !to.witnessed || flickers || self.spent.contains(mv.to()) || from.lifted.order == 0 {
            return None;
        }
        if !in_order {
            let queen_came_first = mv.promotion().is_some()
                && evidence.changed == Some(mv.from())
                && from.lifted.at - to.landed.at < QUEEN_FIRST;
            return queen_came_first.then_some(Basis::Inferred);
        }
        // An older landing was judged when it came; the capturer may have stood elsewhere since.
        (evidence.changed == Some(mv.to()) || chain.has_seen_move).then(|| match () {
            () if to.is_restless() => Basis::Inferred,
            () if to.was_brief() => Basis::Brief,
            () => Basis::Seen,
        })
    }

    /// Whether the piece on `square` is the one that its side moved last.
    fn moved_last_turn(&self, square: Square) -> bool {
        let own_last = self.history.last().and_then(|(before, _)| before.last());
        own_last.is_some_and(|(_, mv)| mv.to() == square)
    }

    /// Lets the game go on around one square that was wrong long before `mv` began.
    fn excuse(&mut self, mv: Move, evidence: &Evidence) {
        let sensors = evidence.sensors;
        let Some(square) = self.wrong(sensors).single() else { return };
        let (changed, began) = (sensors.past(square).changed(), sensors.past(mv.from()).lifted);
        let is_stale = changed.order == 0 || changed.at + STALE < began.at;
        if is_stale && self.excused.is_empty() && evidence.wrong.contains(square) {
            self.excused = Bitboard::of(square);
            self.score += EXCUSED;
        }
    }
}

/// Every square that a legal move empties or fills.
pub fn squares_of(position: &Position, mv: Move) -> Bitboard {
    let effect = position.effect(mv);
    let rook = effect.rook.into_iter().flat_map(|(from, to)| [from, to]);
    rook.chain(effect.victim.map(|(_, square)| square)).chain([mv.from(), mv.to()]).collect()
}
