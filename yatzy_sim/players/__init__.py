"""How the engine calls each kind of bot, checks its answers and explains its failures."""
