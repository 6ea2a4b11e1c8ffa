//! Alpha-beta search to one depth, with quiescence.

use super::{
    evaluate::{army, evaluate, worth},
    table::{Bound, Entry, Table, key},
};
use crate::chess::{Game, Move, Position, Role};
use std::cmp::Reverse;

/// The value of giving mate now. Each half-move further off is worth one less.
pub const MATE: i32 = 30_000;
pub const MAX_PLY: i32 = 128;

pub fn is_mate(value: i32) -> bool {
    value.abs() >= MATE - MAX_PLY
}

/// Moves a mate `plies` nearer. The table counts from the position stored, and the search from its root.
fn nearer(value: i32, plies: i32) -> i32 {
    if is_mate(value) { value + value.signum() * plies } else { value }
}

/// One search. Its methods give `None` once it has to stop.
pub struct Tree<'a> {
    table: &'a mut Table,
    /// The keys of the game so far and of the line being searched.
    path: Vec<u64>,
    /// How much each quiet move, by origin and target, has refuted.
    refutations: Vec<[i32; 64]>,
    pub nodes: u64,
    budget: u64,
    interrupted: &'a dyn Fn() -> bool,
}

impl<'a> Tree<'a> {
    pub fn new(game: &Game, table: &'a mut Table, budget: u64, interrupted: &'a dyn Fn() -> bool) -> Self {
        let path = game.positions().iter().map(key).collect();
        Self { table, path, refutations: vec![[0; 64]; 64], nodes: 0, budget, interrupted }
    }

    /// Brings the best of `moves` to the front, judging each with its error added, and gives its value.
    pub fn root(&mut self, position: &Position, moves: &mut [(Move, i32)], depth: i32) -> Option<i32> {
        let (mut best_judged, mut best_value) = (-MATE, -MATE);
        for index in 0..moves.len() {
            let (mv, error) = moves[index];
            let misjudge = |value: i32, error: i32| if is_mate(value) { value } else { value + error };
            let alpha = misjudge(best_judged, -error);
            let next = position.after(mv);
            if index > 0 && -self.node(&next, depth - 1, 1, -alpha - 1, -alpha)? <= alpha {
                continue;
            }
            let value = -self.node(&next, depth - 1, 1, -MATE, -alpha)?;
            if value > alpha {
                (best_judged, best_value) = (misjudge(value, error), value);
                moves[..=index].rotate_right(1);
            }
        }
        Some(best_value)
    }

    /// The play expected after `first`, as far as the table remembers it.
    pub fn principal_line(&self, position: &Position, first: Move, length: usize) -> Vec<Move> {
        let (mut line, mut position) = (vec![first], position.after(first));
        while line.len() < length
            && let Some(entry) = self.table.get(key(&position)).filter(|entry| position.is_legal(entry.best))
        {
            line.push(entry.best);
            position.play(entry.best);
        }
        line
    }

    fn visit(&mut self) -> Option<()> {
        self.nodes += 1;
        let stop = self.nodes > self.budget || self.nodes.is_multiple_of(1024) && (self.interrupted)();
        (!stop).then_some(())
    }

    fn node(&mut self, position: &Position, depth: i32, ply: i32, alpha: i32, beta: i32) -> Option<i32> {
        let key = key(position);
        let mut reversible = self.path.iter().rev().take(position.halfmoves.into());
        if reversible.any(|&earlier| earlier == key) || position.is_dead() {
            return Some(0);
        }
        let in_check = position.in_check();
        if position.halfmoves >= 100 && !(in_check && position.legal_moves().is_empty()) {
            return Some(0);
        }
        let depth = depth + i32::from(in_check);
        if depth <= 0 || ply >= MAX_PLY {
            return self.quiesce(position, ply, alpha, beta);
        }
        self.visit()?;
        let known = self.table.get(key);
        if let Some(entry) = known.filter(|entry| i32::from(entry.depth) >= depth && beta - alpha == 1) {
            let value = nearer(entry.value.into(), -ply);
            if entry.bound != Bound::AtMost && value >= beta
                || entry.bound != Bound::AtLeast && value <= alpha
            {
                return Some(value);
            }
        }
        self.path.push(key);
        let value = if !in_check && self.passing_suffices(position, depth, ply, alpha, beta)? {
            beta
        } else {
            self.try_moves(position, known.map(|entry| entry.best), depth, ply, alpha, beta)?
        };
        self.path.pop();
        Some(value)
    }

    /// Null-move pruning. It is unsound in zugzwang, so endings with little material do without it.
    fn passing_suffices(
        &mut self,
        position: &Position,
        depth: i32,
        ply: i32,
        alpha: i32,
        beta: i32,
    ) -> Option<bool> {
        let worth_trying = depth >= 3
            && beta - alpha == 1
            && !is_mate(beta)
            && army(position, position.side) > worth(Role::Rook)
            && evaluate(position) >= beta;
        let passed = Position { side: !position.side, en_passant: None, halfmoves: 0, ..position.clone() };
        Some(worth_trying && -self.node(&passed, depth - 3, ply + 1, -beta, -alpha)? >= beta)
    }

    fn try_moves(
        &mut self,
        position: &Position,
        first: Option<Move>,
        depth: i32,
        ply: i32,
        alpha: i32,
        beta: i32,
    ) -> Option<i32> {
        let in_check = position.in_check();
        let mut moves = position.legal_moves();
        moves.sort_by_cached_key(|&mv| {
            Reverse((
                Some(mv) == first,
                urgency(position, mv),
                self.refutations[mv.from().index()][mv.to().index()],
            ))
        });
        let Some(mut best) = moves.first().copied() else {
            return Some(if in_check { ply - MATE } else { 0 });
        };
        let mut best_value = -MATE;
        for (index, mv) in moves.into_iter().enumerate() {
            let (next, floor) = (position.after(mv), alpha.max(best_value));
            let is_quiet = gain(position, mv) == 0;
            // Later moves are probably worse: try to prove that cheaply first.
            let reduction = i32::from(index >= 4 && depth >= 3 && is_quiet && !in_check && !next.in_check());
            let mut value = floor + 1;
            if index > 0 {
                value = -self.node(&next, depth - 1 - reduction, ply + 1, -floor - 1, -floor)?;
            }
            if value > floor && (index == 0 || reduction > 0 || value < beta) {
                value = -self.node(&next, depth - 1, ply + 1, -beta, -floor)?;
            }
            best_value = best_value.max(value);
            if value > floor {
                best = mv;
            }
            if value >= beta {
                let count = &mut self.refutations[mv.from().index()][mv.to().index()];
                *count = count.saturating_add(i32::from(is_quiet) * depth * depth);
                break;
            }
        }
        let bound = match best_value {
            value if value >= beta => Bound::AtLeast,
            value if value > alpha => Bound::Exact,
            _ => Bound::AtMost,
        };
        let value = nearer(best_value, ply) as i16;
        self.table.put(Entry { key: key(position), best, value, depth: depth as u8, bound });
        Some(best_value)
    }

    /// Plays out captures and promotions, so that no position is judged in the middle of an exchange.
    fn quiesce(&mut self, position: &Position, ply: i32, alpha: i32, beta: i32) -> Option<i32> {
        /// More than a capture can win beyond the piece taken.
        const MARGIN: i32 = 200;
        self.visit()?;
        let (in_check, standing) = (position.in_check(), evaluate(position));
        if ply >= MAX_PLY || !in_check && standing >= beta {
            return Some(standing);
        }
        let mut moves = position.legal_moves();
        if moves.is_empty() {
            return Some(if in_check { ply - MATE } else { 0 });
        }
        let mut best = if in_check { -MATE } else { standing };
        moves.retain(|&mv| in_check || gain(position, mv) > (alpha - standing - MARGIN).max(0));
        moves.sort_by_cached_key(|&mv| Reverse(urgency(position, mv)));
        for mv in moves {
            best = best.max(-self.quiesce(&position.after(mv), ply + 1, -beta, -alpha.max(best))?);
            if best >= beta {
                break;
            }
        }
        Some(best)
    }
}

/// The material that a move wins at once.
fn gain(position: &Position, mv: Move) -> i32 {
    let effect = position.effect(mv);
    effect.victim.map_or(0, |(piece, _)| worth(piece.role)) + mv.promotion().map_or(0, worth)
}

/// The biggest gains come first, each by the least piece that can make it.
fn urgency(position: &Position, mv: Move) -> i32 {
    match gain(position, mv) {
        0 => 0,
        gain => gain - position.effect(mv).mover.role as i32,
    }
}
