"""Playing for another goal than the mean score: a hand, a target score or a duel."""
