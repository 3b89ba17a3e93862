"""The sources of signals: files, BIDS, arrays, MOABB and the simulation."""
