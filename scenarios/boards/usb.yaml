# The default board, fed from a USB 2 port.
supply: { limit: 500 mA, resistance: 500 mohm }
