//! One file per chip: registers and pins, with no knowledge of chess.
