"""The built-in rule sets, one TOML file each."""
