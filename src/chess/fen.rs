//! Forsyth–Edwards Notation.

use super::{Bitboard, Piece, Placement, Position, Role, Side, Square, attacks};

/// Each castling right's letter, owner and corner, in FEN's order.
const RIGHTS: [(char, Side, Square); 4] = [
    ('K', Side::White, Square::from_index(7)),
    ('Q', Side::White, Square::from_index(0)),
    ('k', Side::Black, Square::from_index(63)),
    ('q', Side::Black, Square::from_index(56)),
];

fn bad(cause: String) -> String {
    format!("bad FEN: {cause}")
}

impl Placement {
    /// Reads a FEN, or its first field alone. The other fields must be well formed, but are not kept.
    pub fn from_fen(text: &str) -> Result<Self, String> {
        read_fields(text).map(|position| position.placement).map_err(bad)
    }

    /// The first field of a FEN.
    pub fn fen(&self) -> String {
        let rank = |rank| {
            let squares = Bitboard::rank(rank).into_iter();
            let letters: String = squares.map(|at| self.piece_at(at).map_or('1', Piece::letter)).collect();
            (2..=8).rev().fold(letters, |text, run| text.replace(&"1".repeat(run), &run.to_string()))
        };
        (0..8).rev().map(rank).collect::<Vec<_>>().join("/")
    }
}

impl Position {
    /// Reads a FEN that can be played from. Fields left off the end are `w`, every castling right that
    /// the pieces allow, `-`, `0` and `1`.
    pub fn from_fen(text: &str) -> Result<Self, String> {
        let mut position = read_fields(text).map_err(bad)?;
        position.check_pieces().and_then(|()| position.check_history()).map_err(bad)?;
        position.en_passant =
            position.en_passant.filter(|&at| !position.en_passant_takers(position.side, at).is_empty());
        Ok(position)
    }

    /// The en passant square is given only when the capture is legal.
    pub fn fen(&self) -> String {
        let rights = RIGHTS.iter().filter(|(.., corner)| self.castling.contains(*corner));
        let rights: String = rights.map(|(letter, ..)| letter).collect();
        format!(
            "{} {} {} {} {} {}",
            self.placement.fen(),
            if self.side == Side::White { 'w' } else { 'b' },
            if rights.is_empty() { "-" } else { &rights },
            self.en_passant.map_or("-".to_owned(), |square| square.to_string()),
            self.halfmoves,
            self.fullmove,
        )
    }

    fn check_pieces(&self) -> Result<(), String> {
        for side in Side::ALL {
            let kings = self.squares_of(Role::King.of(side)).len();
            if kings != 1 {
                return Err(format!("{side} has {kings} kings, and needs exactly one"));
            }
            let pawns = self.squares_of(Role::Pawn.of(side));
            if let Some(square) = (pawns & (Bitboard::rank(0) | Bitboard::rank(7))).first() {
                return Err(format!("a pawn cannot stand on {square}"));
            }
        }
        if self.is_attacked(self.king(!self.side), self.side, self.occupied()) {
            return Err(format!("{} is in check, but it is {}'s move", !self.side, self.side));
        }
        let king = self.king(self.side);
        let leapers = attacks::knight(king) & self.squares_of(Role::Knight.of(!self.side))
            | attacks::pawns(self.side, Bitboard::of(king)) & self.squares_of(Role::Pawn.of(!self.side));
        if leapers.len() > 1 {
            return Err(format!("no move could give check from all of {leapers:?}"));
        }
        Ok(())
    }

    fn check_history(&self) -> Result<(), String> {
        let impossible = self.castling & !possible_rights(&self.placement);
        if let Some((letter, side, corner)) = RIGHTS.iter().find(|(.., corner)| impossible.contains(*corner))
        {
            let rank = side.home_rank() + 1;
            return Err(format!(
                "castling right `{letter}` needs {side}'s king on e{rank} and a rook on {corner}"
            ));
        }
        if let Some(target) = self.en_passant {
            let (passed, them) = (Bitboard::of(target), !self.side);
            let pawn = attacks::forward(them, passed) & self.squares_of(Role::Pawn.of(them));
            let vacated = passed | attacks::forward(self.side, passed);
            let rank = if them == Side::White { 2 } else { 5 };
            if target.rank() != rank || pawn.is_empty() || !(vacated & self.occupied()).is_empty() {
                return Err(format!(
                    "no pawn of {them}'s can just have passed the en passant square {target}"
                ));
            }
        }
        Ok(())
    }
}

fn possible_rights(placement: &Placement) -> Bitboard {
    let at_home = |&(_, side, corner): &(char, Side, Square)| {
        placement.piece_at(corner) == Some(Role::Rook.of(side))
            && placement.piece_at(Square::from_index(side.home_rank() * 8 + 4)) == Some(Role::King.of(side))
    };
    RIGHTS.into_iter().filter(at_home).map(|(.., corner)| corner).collect()
}

/// Checks the spelling only: the result may break what a `Position` promises.
fn read_fields(text: &str) -> Result<Position, String> {
    let mut fields = text.split_whitespace();
    let placement = read_placement(fields.next().ok_or("it is empty")?)?;
    let side = match fields.next() {
        None | Some("w" | "W") => Side::White,
        Some("b" | "B") => Side::Black,
        Some(other) => return Err(format!("the side to move (field 2) is `{other}`, not `w` or `b`")),
    };
    let corner = |letter| {
        let right = RIGHTS.iter().find(|(known, ..)| *known == letter).map(|(.., corner)| *corner);
        right.ok_or_else(|| format!("the castling rights (field 3) hold `{letter}`; use `KQkq` or `-`"))
    };
    let castling = match fields.next() {
        None => possible_rights(&placement),
        Some("-") => Bitboard::EMPTY,
        Some(letters) => letters.chars().map(corner).collect::<Result<_, _>>()?,
    };
    let en_passant = fields.next().filter(|&field| field != "-").map(str::parse).transpose();
    let en_passant = en_passant.map_err(|cause| format!("en passant (field 4): {cause}"))?;
    let mut counter = |name: &str| {
        let field = fields.next().unwrap_or("0");
        field.parse::<u16>().map_err(|_| format!("the {name} is `{field}`, not a number from 0 to 65535"))
    };
    let halfmoves = counter("halfmove clock (field 5)")?;
    // ChessBase, among others, writes 0 for the first move.
    let fullmove = counter("move number (field 6)")?.max(1).into();
    match fields.next() {
        Some(extra) => Err(format!("`{extra}` follows the sixth and last field")),
        None => Ok(Position { placement, castling, side, en_passant, halfmoves, fullmove }),
    }
}

fn read_placement(field: &str) -> Result<Placement, String> {
    let ranks = field.split('/').count();
    if ranks != 8 {
        return Err(format!("the pieces (field 1) need 8 ranks separated by `/`, not {ranks}"));
    }
    let mut placement = Placement::EMPTY;
    for (rank, row) in (0..8).rev().zip(field.split('/')) {
        let mut file = 0_usize;
        for letter in row.chars() {
            if let Some(run @ 1..) = letter.to_digit(10) {
                file += run as usize;
                continue;
            }
            let piece = Piece::from_letter(letter).ok_or_else(|| {
                format!(
                    "`{letter}` in rank {} is not a piece (PNBRQK, pnbrqk) or a count from 1 to 8",
                    rank + 1
                )
            })?;
            if file < 8 {
                placement.set(Square::from_index(rank * 8 + file as u8), Some(piece));
            }
            file += 1;
        }
        if file != 8 {
            return Err(format!("rank {} (`{row}`) has {file} squares, not 8", rank + 1));
        }
    }
    Ok(placement)
}
