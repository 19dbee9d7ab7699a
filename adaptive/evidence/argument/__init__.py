"""The case for a result, in four steps from a reply to a decision."""
