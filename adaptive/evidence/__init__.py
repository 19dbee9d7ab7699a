"""The validity tools that serve every kind, and the argument of a report."""
