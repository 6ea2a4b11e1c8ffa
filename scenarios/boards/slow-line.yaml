# The slowest line that the reference firmware runs on.
controller: { serial: { baud: 9600 } }
