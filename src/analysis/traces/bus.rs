//! Which chip each of a trace's I2C transfers went to.

use super::chip::{Access, Chip};
use crate::{
    board::{Board, Mux},
    events::I2cTransfer,
    parts::{ExpanderPart, Multiplexer},
};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// An index into [`Bus::chips`], which for a board is also that of its module.
    Chip(usize),
    /// A multiplexer, with its control register if that was known before the transfer.
    Mux(Option<u8>),
    /// Behind a multiplexer that has not been set yet, or several chips at once.
    Unsure,
    /// Nothing that we know of.
    Other,
}

#[derive(Default)]
pub struct Bus {
    pub chips: Vec<Chip>,
    /// `None` until the trace has set it.
    muxes: BTreeMap<u8, Option<Multiplexer>>,
    /// The part to take any chip that answers for.
    newcomers: Option<&'static ExpanderPart>,
}

impl Bus {
    pub fn of(board: &Board) -> Self {
        let modules = board.modules.iter();
        Self {
            chips: modules
                .clone()
                .map(|module| Chip::new(module.address, module.mux, module.expander))
                .collect(),
            muxes: modules.filter_map(|module| Some((module.mux?.address, None))).collect(),
            newcomers: None,
        }
    }

    /// A bus whose chips are found as they answer.
    pub fn of_unknown(part: &'static ExpanderPart) -> Self {
        Self {
            muxes: Multiplexer::ADDRESSES.map(|address| (address, None)).collect(),
            newcomers: Some(part),
            ..Self::default()
        }
    }

    /// `visit` gets the chip, and each data byte's index and meaning.
    pub fn play(&mut self, transfer: &I2cTransfer, mut visit: impl FnMut(usize, usize, Access)) -> Target {
        let target = match self.muxes.get_mut(&transfer.address) {
            Some(mux) => {
                let before = mux.as_ref().map(Multiplexer::read);
                if let Some(&byte) = transfer.data.last().filter(|_| transfer.ack && !transfer.read) {
                    mux.get_or_insert_default().write(byte);
                }
                Target::Mux(before)
            }
            None => self.play_to_chips(transfer, &mut visit),
        };
        if transfer.stop {
            self.muxes.values_mut().flatten().for_each(Multiplexer::stop);
        }
        target
    }

    fn play_to_chips(
        &mut self,
        transfer: &I2cTransfer,
        visit: &mut impl FnMut(usize, usize, Access),
    ) -> Target {
        let (mut reached, mut unsure) = (Vec::new(), false);
        for (index, chip) in
            self.chips.iter().enumerate().filter(|(_, chip)| chip.address == transfer.address)
        {
            match chip.mux.map_or(Some(true), |mux| self.connects(mux)) {
                Some(true) => reached.push(index),
                Some(false) => {}
                None => unsure = true,
            }
        }
        if reached.is_empty() && transfer.ack {
            reached.extend(self.discover(transfer.address));
        }
        // Chips that answer together all take a write, but their answers cannot be told apart.
        let alone = reached.len() == 1;
        for &index in reached.iter().filter(|_| transfer.ack && (alone || !transfer.read)) {
            self.chips[index].play(transfer, |byte, access| visit(index, byte, access));
        }
        match reached[..] {
            [only] => Target::Chip(only),
            [] if !unsure => Target::Other,
            _ => Target::Unsure,
        }
    }

    fn connects(&self, mux: Mux) -> Option<bool> {
        Some((*self.muxes.get(&mux.address)?)?.connects(mux.channel))
    }

    fn discover(&mut self, address: u8) -> Option<usize> {
        let part = self.newcomers.filter(|part| part.addresses.contains(&address))?;
        let channels = |&address| (0..Multiplexer::CHANNELS).map(move |channel| Mux { address, channel });
        let mux = self.muxes.keys().flat_map(channels).find(|&mux| self.connects(mux) == Some(true));
        self.chips.push(Chip::new(address, mux, part));
        Some(self.chips.len() - 1)
    }
}
