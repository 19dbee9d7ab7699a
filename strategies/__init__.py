"""Where to test next."""
