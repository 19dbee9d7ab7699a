"""The durable record of a study: its events, and the SQLite file that holds them."""
