"""The tools that judge and improve a bot, such as `review`, `compare`, `tune` and `check`."""
