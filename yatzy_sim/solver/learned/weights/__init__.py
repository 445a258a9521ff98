"""The weights that are shipped for built-in rules. `make weights` writes them."""
