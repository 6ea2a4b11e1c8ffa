//! Where the firmware is.

use super::bus::Bus;

impl Bus {
    pub fn backtrace(&self) -> Vec<String> {
        vec![self.place()]
    }

    pub fn place(&self) -> String {
        self.firmware.describe(2 * self.site())
    }
}
