"""Success over repeated attempts: pass@k and pass^k."""
