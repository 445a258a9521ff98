"""The classes, views and toolkit that bots are written with, and the code that calls bots."""
