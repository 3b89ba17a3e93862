"""Where a study's data come from: recordings, predictions, scores, MOABB or a simulation."""
