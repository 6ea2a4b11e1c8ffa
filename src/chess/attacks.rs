//! The squares that each piece attacks.
//!
//! A multiplication gathers the occupancy of a slider's line into six bits, which index a table
//! ("kindergarten" bitboards). The tables are built by the compiler and fit in the first-level cache.

use super::{Bitboard, Piece, Role, Side, Square};

const FILE_A: u64 = Bitboard::file(0).0;
const FILE_B: u64 = Bitboard::file(1).0;
const FILE_H: u64 = Bitboard::file(7).0;
/// Gathers a2..a7 into the top six bits.
const DIAGONAL_C2_H7: u64 = 0x0080_4020_1008_0400;

/// An array whose element `$index` is `$value`, at compile time.
macro_rules! table {
    ($length:literal, $zero:expr, |$index:ident| $value:expr) => {{
        let mut table = [$zero; $length];
        let mut $index = 0;
        while $index < $length {
            table[$index] = $value;
            $index += 1;
        }
        table
    }};
}

/// The squares reached by repeating a step, either way, up to and including a blocker.
const fn slide(from: usize, files: i8, ranks: i8, blockers: u64) -> u64 {
    let (mut reached, mut sign) = (0, -1);
    while sign <= 1 {
        let mut at = Square::from_index(from as u8);
        while let Some(next) = at.offset(files * sign, ranks * sign) {
            reached |= Bitboard::of(next).0;
            if Bitboard(blockers).contains(next) {
                break;
            }
            at = next;
        }
        sign += 2;
    }
    reached
}

const fn leaps(from: usize, steps: [(i8, i8); 4]) -> u64 {
    let each = table!(4, 0, |step| slide(from, steps[step].0, steps[step].1, !0));
    each[0] | each[1] | each[2] | each[3]
}

const fn file_attacks(rank: usize) -> [u64; 64] {
    let (mut table, mut inner) = ([0; 64], 0_u64);
    loop {
        table[(inner.wrapping_mul(DIAGONAL_C2_H7) >> 58) as usize] = slide(rank * 8, 0, 1, inner);
        const A2_TO_A7: u64 = FILE_A << 16 >> 8;
        inner = inner.wrapping_sub(A2_TO_A7) & A2_TO_A7;
        if inner == 0 {
            return table;
        }
    }
}

const fn line_through(a: usize, b: usize) -> u64 {
    let (files, ranks) = ((b % 8) as i8 - (a % 8) as i8, (b / 8) as i8 - (a / 8) as i8);
    let aligned = a != b && (files == 0 || ranks == 0 || files.abs() == ranks.abs());
    if aligned { slide(a, files.signum(), ranks.signum(), 0) | 1 << a } else { 0 }
}

static KNIGHT: [u64; 64] = table!(64, 0, |from| leaps(from, [(1, 2), (2, 1), (-1, 2), (-2, 1)]));
static KING: [u64; 64] = table!(64, 0, |from| leaps(from, [(1, 0), (0, 1), (1, 1), (-1, 1)]));
static DIAGONALS: [[u64; 2]; 64] = table!(64, [0; 2], |from| [slide(from, 1, 1, 0), slide(from, -1, 1, 0)]);
static BISHOP_RAYS: [u64; 64] = table!(64, 0, |from| slide(from, 1, 1, 0) | slide(from, -1, 1, 0));
static ROOK_RAYS: [u64; 64] = table!(64, 0, |from| slide(from, 1, 0, 0) | slide(from, 0, 1, 0));
/// By file and inner occupancy: the files reached, repeated on every rank.
static ACROSS: [[u64; 64]; 8] =
    table!(8, [0; 64], |file| table!(64, 0, |inner| slide(file, 1, 0, (inner as u64) << 1) * FILE_A));
/// By rank and inner occupancy: the squares reached on the a-file.
static ALONG: [[u64; 64]; 8] = table!(8, [0; 64], |rank| file_attacks(rank));
static LINES: [[u64; 64]; 64] = table!(64, [0; 64], |a| table!(64, 0, |b| line_through(a, b)));

#[inline(always)]
pub fn knight(from: Square) -> Bitboard {
    Bitboard(KNIGHT[from.index()])
}

#[inline(always)]
pub fn king(from: Square) -> Bitboard {
    Bitboard(KING[from.index()])
}

#[inline(always)]
pub fn bishop(from: Square, occupied: Bitboard) -> Bitboard {
    let across = &ACROSS[from.index() % 8];
    let [rising, falling] = DIAGONALS[from.index()];
    let reach = |line: u64| line & across[((line & occupied.0).wrapping_mul(FILE_B) >> 58) as usize];
    Bitboard(reach(rising) | reach(falling))
}

#[inline(always)]
pub fn rook(from: Square, occupied: Bitboard) -> Bitboard {
    let (file, row) = (from.index() % 8, from.index() & 56);
    let across = ACROSS[file][(occupied.0 >> (row + 1) & 63) as usize] & 0xff << row;
    let inner = (occupied.0 >> file & FILE_A).wrapping_mul(DIAGONAL_C2_H7) >> 58;
    Bitboard(across | ALONG[row / 8][inner as usize] << file)
}

/// What a bishop attacks on an empty board.
#[inline(always)]
pub fn bishop_rays(from: Square) -> Bitboard {
    Bitboard(BISHOP_RAYS[from.index()])
}

/// What a rook attacks on an empty board.
#[inline(always)]
pub fn rook_rays(from: Square) -> Bitboard {
    Bitboard(ROOK_RAYS[from.index()])
}

/// The squares one rank further from `side`.
#[inline(always)]
pub fn forward(side: Side, squares: Bitboard) -> Bitboard {
    Bitboard(if side == Side::White { squares.0 << 8 } else { squares.0 >> 8 })
}

/// What pawns attack towards the a-file, and towards the h-file.
#[inline(always)]
pub fn pawn_flanks(side: Side, pawns: Bitboard) -> [Bitboard; 2] {
    let ahead = forward(side, pawns).0;
    [Bitboard((ahead & !FILE_A) >> 1), Bitboard((ahead & !FILE_H) << 1)]
}

#[inline(always)]
pub fn pawns(side: Side, pawns: Bitboard) -> Bitboard {
    let [west, east] = pawn_flanks(side, pawns);
    west | east
}

/// The whole rank, file or diagonal through two squares, if they share one.
#[inline(always)]
pub fn line(a: Square, b: Square) -> Bitboard {
    Bitboard(LINES[a.index()][b.index()])
}

#[inline(always)]
pub fn between(a: Square, b: Square) -> Bitboard {
    let span = line(a, b).0 & ((!0 << a.index()) ^ (!0 << b.index()));
    Bitboard(span & span.wrapping_sub(1))
}

/// What a set of knights attacks.
#[inline(always)]
pub fn knights(knights: Bitboard) -> Bitboard {
    let one_file = (knights.0 & !FILE_A) >> 1 | (knights.0 & !FILE_H) << 1;
    let two_files = (knights.0 & !(FILE_A | FILE_B)) >> 2 | (knights.0 & !(FILE_H | FILE_H >> 1)) << 2;
    Bitboard(one_file << 16 | one_file >> 16 | two_files << 8 | two_files >> 8)
}

/// What any piece attacks.
#[inline(always)]
pub fn of(piece: Piece, from: Square, occupied: Bitboard) -> Bitboard {
    match piece.role {
        Role::Pawn => pawns(piece.side, Bitboard::of(from)),
        Role::Knight => knight(from),
        Role::Bishop => bishop(from, occupied),
        Role::Rook => rook(from, occupied),
        Role::Queen => bishop(from, occupied) | rook(from, occupied),
        Role::King => king(from),
    }
}
