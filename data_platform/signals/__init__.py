"""What measures text, and the rules over those measures."""
