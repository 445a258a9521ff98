"""Playing many games: chunks, workers, the run folder and resuming."""
