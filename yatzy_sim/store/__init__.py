"""What a run stores in its folder, and opening what earlier releases have stored."""
