//! Serial ports, pseudo-terminals and the programs behind them.
