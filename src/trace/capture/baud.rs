//! Finding a serial line's rate from its pulses.

use super::{Probes, Problem, Waveform, map::SerialPlan};
use crate::units::Time;
use std::io;

const RATES: [u32; 19] = [
    300, 600, 1200, 2400, 4800, 9600, 14_400, 19_200, 28_800, 38_400, 57_600, 115_200, 230_400, 250_000,
    460_800, 500_000, 921_600, 1_000_000, 2_000_000,
];
const ENOUGH_PULSES: usize = 300;
/// How far, in bits, pulses may be from whole numbers of bits on average.
const WORST_FIT: f64 = 0.17;

/// Fills in the rate of each line that has none and is not silent.
pub fn measure(waveform: &mut dyn Waveform, lines: &mut [SerialPlan]) -> Result<(), Problem> {
    let mut probes = Probes::default();
    let unknown = lines.iter_mut().filter(|line| line.baud.is_none());
    let mut watched: Vec<_> =
        unknown.map(|line| (probes.add(line.channel, true), line, None, Vec::new())).collect();
    let mut before = 0;
    let played = waveform.play(&probes, &mut |at, levels| {
        for (bit, _, fell, lows) in &mut watched {
            if before & !levels & *bit != 0 {
                *fell = Some(at);
            } else if levels & *bit != 0 && lows.len() < ENOUGH_PULSES {
                lows.extend(fell.take().map(|fell| at - fell));
            }
        }
        before = levels;
        let enough = watched.iter().all(|(.., lows)| lows.len() == ENOUGH_PULSES);
        if enough { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    });
    if let Err(problem @ Problem::Input { .. }) = played {
        return Err(problem);
    }
    for (_, line, _, lows) in watched.into_iter().filter(|(.., lows)| !lows.is_empty()) {
        let name = &waveform.channels()[line.channel];
        let unknown =
            || format!("the pulses on `{name}` fit no usual baud rate; give it in --map, as `{name}@115200`");
        line.baud = Some(best_rate(&lows).ok_or_else(unknown)?);
    }
    Ok(())
}

/// A low is a start bit and up to eight zeros, so it is one to nine bits long.
fn best_rate(lows: &[Time]) -> Option<u32> {
    let misfit = |rate: u32| {
        let lengths = lows.iter().map(|low| low.as_secs() * f64::from(rate));
        let errors = lengths.map(|bits| (bits - bits.round().clamp(1.0, 9.0)).abs().min(0.5));
        errors.sum::<f64>() / lows.len() as f64
    };
    // The margin lets a rate win against its multiples when both fit perfectly.
    let fits = RATES.iter().zip(0..).map(|(&rate, place)| (misfit(rate) + f64::from(place) * 1e-4, rate));
    fits.filter(|(misfit, _)| *misfit < WORST_FIT).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, rate)| rate)
}
