# The default board with its bulk capacitors left out.
module: { capacitors: { bulk: none } }
