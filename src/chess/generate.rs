//! Legal moves, found from checks and pins rather than by trying each move.

use super::{Bitboard, Move, Position, Role, Side, Square, attacks};

/// Takes moves a set at a time, so that counting them needs no list.
pub(super) trait Sink {
    /// Moves of one piece, none of them a promotion.
    fn piece(&mut self, role: Role, from: Square, targets: Bitboard);

    /// Pawn moves that each add `step` to the square's number.
    #[inline(always)]
    fn pawns(&mut self, step: i8, targets: Bitboard) {
        for to in targets {
            self.one(Role::Pawn, Move::new(origin(to, step), to, None));
        }
    }

    fn one(&mut self, role: Role, mv: Move);
}

#[inline(always)]
fn origin(to: Square, step: i8) -> Square {
    Square::from_index((to.index() as i8 - step) as u8)
}

impl Sink for Vec<Move> {
    fn piece(&mut self, _: Role, from: Square, targets: Bitboard) {
        self.extend(targets.into_iter().map(|to| Move::new(from, to, None)));
    }

    fn one(&mut self, _: Role, mv: Move) {
        self.push(mv);
    }
}

/// What the safety of the king demands of the other pieces.
struct Duties {
    /// Where they may go: anywhere but onto a friend, or in check only where they end it.
    allowed: Bitboard,
    /// The lines from the king up to and including each piece that pins along a diagonal.
    diagonal_pins: Bitboard,
    straight_pins: Bitboard,
    in_check: bool,
}

impl Position {
    /// Every legal move, in an order that depends only on the position.
    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::with_capacity(64);
        self.generate(self.side, &mut moves);
        moves
    }

    pub fn is_legal(&self, mv: Move) -> bool {
        self.legal_moves().contains(&mv)
    }

    /// `us` is the side to move, given so that a caller can make it a constant.
    #[inline(always)]
    pub(super) fn generate(&self, us: Side, sink: &mut impl Sink) {
        let duties = self.duties(us);
        self.pawn_moves(us, &duties, sink);
        self.officer_moves(us, &duties, sink);
        self.king_moves(us, duties.in_check, sink);
    }

    #[inline(always)]
    fn duties(&self, us: Side) -> Duties {
        let (king, ours, theirs) = (self.king(us), self.occupied_by(us), self.occupied_by(!us));
        let leapers = attacks::knight(king) & self.squares_of(Role::Knight.of(!us))
            | attacks::pawns(us, Bitboard::of(king)) & self.squares_of(Role::Pawn.of(!us));
        let mut answers = if leapers.is_empty() { Bitboard::ALL } else { leapers };
        let (diagonal, straight) = self.sliders(!us);
        let aimed = [diagonal & attacks::bishop_rays(king), straight & attacks::rook_rays(king)];
        let mut pins = [Bitboard::EMPTY; 2];
        for kind in 0..2 {
            for slider in aimed[kind] {
                let line = attacks::between(king, slider);
                let shields = line & (ours | theirs);
                if shields.is_empty() {
                    answers &= line.with(slider);
                } else if shields.single().is_some() && (shields & theirs).is_empty() {
                    pins[kind] |= line.with(slider);
                }
            }
        }
        let [diagonal_pins, straight_pins] = pins;
        Duties { allowed: answers & !ours, diagonal_pins, straight_pins, in_check: answers != Bitboard::ALL }
    }

    #[inline(always)]
    fn pawn_moves(&self, us: Side, duties: &Duties, sink: &mut impl Sink) {
        let &Duties { allowed, diagonal_pins, straight_pins, .. } = duties;
        let (pawns, empty) = (self.squares_of(Role::Pawn.of(us)), !self.occupied());
        let (up, third_rank) = if us == Side::White { (8, 2) } else { (-8, 5) };
        let free = pawns & !(diagonal_pins | straight_pins);
        let pushed = (attacks::forward(us, free)
            | attacks::forward(us, pawns & straight_pins) & straight_pins)
            & empty;
        let doubled = attacks::forward(us, pushed & Bitboard::rank(third_rank)) & empty & allowed;
        let [west, east] = attacks::pawn_flanks(us, free);
        let [pinned_west, pinned_east] = attacks::pawn_flanks(us, pawns & diagonal_pins);
        let victims = self.occupied_by(!us) & allowed;
        let west = (west | pinned_west & diagonal_pins) & victims;
        let east = (east | pinned_east & diagonal_pins) & victims;
        let pushed = pushed & allowed;

        let last_rank = Bitboard::rank((!us).home_rank());
        sink.pawns(up, pushed & !last_rank);
        sink.pawns(2 * up, doubled);
        sink.pawns(up - 1, west & !last_rank);
        sink.pawns(up + 1, east & !last_rank);
        if !((pushed | west | east) & last_rank).is_empty() {
            for (step, targets) in [(up, pushed), (up - 1, west), (up + 1, east)] {
                for to in targets & last_rank {
                    for role in Role::PROMOTIONS {
                        sink.one(Role::Pawn, Move::new(origin(to, step), to, Some(role)));
                    }
                }
            }
        }
        if let Some(target) = self.en_passant {
            for from in self.en_passant_takers(us, target) {
                sink.one(Role::Pawn, Move::new(from, target, None));
            }
        }
    }

    #[inline(always)]
    fn officer_moves(&self, us: Side, duties: &Duties, sink: &mut impl Sink) {
        let &Duties { allowed, diagonal_pins, straight_pins, .. } = duties;
        let (occupied, pinned) = (self.occupied(), diagonal_pins | straight_pins);
        for from in self.squares_of(Role::Knight.of(us)) & !pinned {
            sink.piece(Role::Knight, from, attacks::knight(from) & allowed);
        }
        for from in self.squares_of(Role::Bishop.of(us)) & !pinned {
            sink.piece(Role::Bishop, from, attacks::bishop(from, occupied) & allowed);
        }
        for from in self.squares_of(Role::Rook.of(us)) & !pinned {
            sink.piece(Role::Rook, from, attacks::rook(from, occupied) & allowed);
        }
        let queens = self.squares_of(Role::Queen.of(us));
        for from in queens & !pinned {
            let reach = attacks::bishop(from, occupied) | attacks::rook(from, occupied);
            sink.piece(Role::Queen, from, reach & allowed);
        }
        if pinned.is_empty() {
            return;
        }
        let (diagonal, straight) = self.sliders(us);
        for from in diagonal & diagonal_pins | straight & straight_pins {
            let role = if diagonal_pins.contains(from) { Role::Bishop } else { Role::Rook };
            let role = if queens.contains(from) { Role::Queen } else { role };
            let reach = attacks::bishop(from, occupied) | attacks::rook(from, occupied);
            sink.piece(role, from, reach & attacks::line(self.king(us), from) & allowed);
        }
    }

    #[inline(always)]
    fn king_moves(&self, us: Side, in_check: bool, sink: &mut impl Sink) {
        let king = self.king(us);
        let steps = attacks::king(king) & !self.occupied_by(us);
        if steps.is_empty() {
            return;
        }
        let on_home_rank = |files: u64| Bitboard(files << (8 * us.home_rank()));
        let is_open = |corner: u64, gap: u64| {
            !in_check
                && self.castling & on_home_rank(corner) | self.occupied() & on_home_rank(gap)
                    == on_home_rank(corner)
        };
        // The squares that the king crosses and lands on, for each way that it might castle.
        let short = on_home_rank(if is_open(0x80, 0x60) { 0x60 } else { 0 });
        let long = on_home_rank(if is_open(0x01, 0x0e) { 0x0c } else { 0 });
        let danger = self.attacked_among(steps | short | long, !us, self.occupied().without(king));
        let mut targets = steps & !danger;
        for walk in [short, long] {
            if (walk & danger).is_empty() {
                targets |= walk;
            }
        }
        sink.piece(Role::King, king, targets);
    }

    /// A set that includes those of `squares` that `by` attacks, and none of them that it does not.
    #[inline(always)]
    fn attacked_among(&self, squares: Bitboard, by: Side, occupied: Bitboard) -> Bitboard {
        let mut attacked = attacks::pawns(by, self.squares_of(Role::Pawn.of(by)))
            | attacks::knights(self.squares_of(Role::Knight.of(by)))
            | attacks::king(self.king(by));
        let (diagonal, straight) = self.sliders(by);
        for from in diagonal {
            if !(attacks::bishop_rays(from) & squares).is_empty() {
                attacked |= attacks::bishop(from, occupied);
            }
        }
        for from in straight {
            if !(attacks::rook_rays(from) & squares).is_empty() {
                attacked |= attacks::rook(from, occupied);
            }
        }
        attacked
    }
}
