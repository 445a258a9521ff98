"""`review`: where a bot or a person loses points, and what would lose fewer."""
