//! Moves as people write them: standard algebraic notation (SAN), UCI, and what lies between.

use super::{Bitboard, Move, Piece, Position, Role, Side, Square, attacks};

/// What a written move says. It may fit no legal move, or several.
struct Pattern {
    /// Left open by UCI.
    role: Option<Role>,
    from: Bitboard,
    to: Square,
    promotion: Option<Role>,
}

fn role_named(letter: char) -> Option<Role> {
    let figurine = "♙♘♗♖♕♔♟♞♝♜♛♚".chars().position(|known| known == letter).map(|index| Role::ALL[index % 6]);
    figurine.or_else(|| Some(Piece::from_letter(letter)?.role))
}

impl Pattern {
    /// Reads `[piece][file][rank][x]square[=promotion]`, taking the first letter as a piece only if `named`.
    fn read(text: &str, named: bool) -> Option<Self> {
        let mut letters: Vec<char> = text.chars().filter(|c| !"xX:-=/()".contains(*c)).collect();
        let role = if named && !letters.is_empty() { Some(role_named(letters.remove(0))?) } else { None };
        let promotion = match letters.pop_if(|last| !last.is_ascii_digit()) {
            Some(letter) => Some(role_named(letter)?),
            None => None,
        };
        let squares = String::from_iter(letters).to_ascii_lowercase();
        let (origin, to) = squares.split_at_checked(squares.len().checked_sub(2)?)?;
        let to: Square = to.parse().ok()?;
        let from = match *origin.as_bytes() {
            [] if named => Bitboard::ALL,
            [] => Bitboard::file(to.file()),
            [file @ b'a'..=b'h'] => Bitboard::file(file - b'a'),
            [rank @ b'1'..=b'8'] if named => Bitboard::rank(rank - b'1'),
            _ => Bitboard::of(origin.parse().ok()?),
        };
        let role = role.or((origin.len() < 2).then_some(Role::Pawn));
        Some(Self { role, from, to, promotion })
    }
}

impl Position {
    /// The legal move that `text` names in UCI or SAN, or why there is not exactly one.
    pub fn parse_move(&self, text: &str) -> Result<Move, String> {
        let text = text.trim();
        let bare = text.trim_end_matches(['+', '#', '!', '?']).trim_end_matches("e.p.").trim_end();
        let home = |file| Square::from_index(self.side.home_rank() * 8 + file);
        let castle = |file| {
            let chosen = Move::new(home(4), home(file), None);
            if self.king(self.side) == home(4) && self.is_legal(chosen) {
                return Ok(chosen);
            }
            Err(format!("is illegal: {}", self.why_not_castle(home(file))))
        };
        let found = match bare.replace(['0', 'o'], "O").replace(['-', '–'], "").as_str() {
            "OO" => castle(6),
            "OOO" => castle(2),
            _ => {
                // `b` is a file before it is a bishop, and `B` the other way round.
                let named_first = !bare.starts_with(char::is_lowercase);
                let readings = [named_first, !named_first].map(|named| Pattern::read(bare, named));
                let mut results = readings.iter().flatten().map(|pattern| self.find(pattern));
                // In SAN, case alone tells Bxc3 from bxc3, so only a whole origin square allows a second reading.
                let whole_origin = bare.matches(|c: char| c.is_ascii_digit()).count() == 2;
                match results.next() {
                    None => Err("is not a move; write UCI (e2e4, e7e8q) or SAN (Nf3, exd5, O-O)".to_owned()),
                    Some(Err(cause)) if whole_origin => results.find(Result::is_ok).unwrap_or(Err(cause)),
                    Some(result) => result,
                }
            }
        };
        found.map_err(|cause| format!("`{}` {cause}", text.chars().take(24).collect::<String>()))
    }

    fn find(&self, pattern: &Pattern) -> Result<Move, String> {
        let owned =
            pattern.role.map_or(self.occupied_by(self.side), |role| self.squares_of(role.of(self.side)));
        let candidates = owned & pattern.from;
        let mut moves = self.legal_moves();
        moves.retain(|mv| mv.to() == pattern.to && candidates.contains(mv.from()));
        let Some(&example) = moves.first() else {
            return Err(format!("is illegal: {}", self.why_not(pattern, candidates)));
        };
        moves.retain(|mv| mv.promotion() == pattern.promotion);
        match moves[..] {
            [only] => Ok(only),
            [] if example.promotion().is_none() => Err("is illegal: this move is not a promotion".to_owned()),
            [] => Err(format!(
                "must promote to a queen, rook, bishop or knight, as in {example} or {}",
                self.san(example)
            )),
            _ => {
                let choices: Vec<_> = moves.iter().map(|&mv| self.san(mv)).collect();
                Err(format!("is ambiguous: it could be {}", choices.join(" or ")))
            }
        }
    }

    fn why_not(&self, pattern: &Pattern, candidates: Bitboard) -> String {
        let (us, to) = (self.side, pattern.to);
        if self.legal_moves().is_empty() {
            return format!(
                "the game has ended in {}",
                if self.in_check() { "checkmate" } else { "stalemate" }
            );
        }
        let origin = pattern.from.single().map(|square| (square, self.piece_at(square)));
        match origin {
            Some((square, None)) => return format!("there is no piece on {square}"),
            Some((square, Some(piece))) if piece.side != us => {
                return format!("it is {us}'s move, and the {} on {square} is {}'s", piece.role, piece.side);
            }
            Some((square, Some(Piece { role: Role::King, .. })))
                if square == Square::from_index(us.home_rank() * 8 + 4)
                    && [square.offset(2, 0), square.offset(-2, 0)].contains(&Some(to)) =>
            {
                return self.why_not_castle(to);
            }
            _ => {}
        }
        if self.occupied_by(us).contains(to) {
            return format!("{us}'s own piece stands on {to}");
        }
        match candidates.into_iter().find(|&from| self.reach(from).contains(to)) {
            Some(from) if from == self.king(us) => format!("{us}'s king would be in check on {to}"),
            Some(_) if self.in_check() => format!("{us}'s king is in check, and would still be"),
            Some(from) => format!("the piece on {from} is pinned to {us}'s king"),
            None => match origin {
                Some((from, Some(piece))) if candidates.contains(from) => {
                    format!("the {} on {from} cannot reach {to}", piece.role)
                }
                _ => format!("no such {} of {us}'s can reach {to}", pattern.role.unwrap_or(Role::Pawn)),
            },
        }
    }

    fn why_not_castle(&self, to: Square) -> String {
        let (us, king) = (self.side, self.king(self.side));
        let corner = Square::from_index(to.rank() * 8 + if to.file() == 6 { 7 } else { 0 });
        if !self.castling.contains(corner) {
            format!("{us} has lost the right to castle with the rook on {corner}")
        } else if let Some(square) = (Bitboard::between(king, corner) & self.occupied()).first() {
            format!("the piece on {square} is in the way of castling")
        } else {
            format!("{us} cannot castle out of, through or into check")
        }
    }

    /// Where the piece on `from` could go if check did not matter.
    fn reach(&self, from: Square) -> Bitboard {
        let (us, occupied) = (self.side, self.occupied());
        match self.placement.role_at(us, from) {
            Some(Role::Pawn) => {
                let once = attacks::forward(us, Bitboard::of(from)) & !occupied;
                let twice = attacks::forward(us, once) & !occupied & Bitboard::rank(3 + us as u8);
                once | twice | attacks::pawns(us, Bitboard::of(from)) & self.occupied_by(!us)
            }
            role => role.map_or(Bitboard::EMPTY, |role| attacks::of(role.of(us), from, occupied)),
        }
    }

    /// A legal move in standard algebraic notation.
    pub fn san(&self, mv: Move) -> String {
        let (effect, from, to) = (self.effect(mv), mv.from(), mv.to());
        let letter = |role: Role| role.of(Side::White).letter();
        let origin = from.to_string();
        let takes = if effect.victim.is_some() { "x" } else { "" };
        let mut san = match effect.mover.role {
            Role::King if effect.rook.is_some() => if to.file() == 6 { "O-O" } else { "O-O-O" }.to_owned(),
            Role::Pawn => format!("{}{takes}{to}", &origin[..takes.len()]),
            role => {
                let arriving =
                    self.legal_moves().into_iter().filter(|other| other.to() == to).map(|other| other.from());
                let rivals = arriving.collect::<Bitboard>().without(from) & self.squares_of(effect.mover);
                let hint = if rivals.is_empty() {
                    ""
                } else if (rivals & Bitboard::file(from.file())).is_empty() {
                    &origin[..1]
                } else if (rivals & Bitboard::rank(from.rank())).is_empty() {
                    &origin[1..]
                } else {
                    &origin
                };
                format!("{}{hint}{takes}{to}", letter(role))
            }
        };
        san.extend(mv.promotion().into_iter().flat_map(|role| ['=', letter(role)]));
        let after = self.after(mv);
        if after.in_check() {
            san.push(if after.legal_moves().is_empty() { '#' } else { '+' });
        }
        san
    }
}
