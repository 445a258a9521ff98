"""One game or one position: playing it, reading it from a file, and advising on it."""
