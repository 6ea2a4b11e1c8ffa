# The default board on a Mega, whose D6 lies beyond the I/O space.
controller: { mcu: atmega2560 }
