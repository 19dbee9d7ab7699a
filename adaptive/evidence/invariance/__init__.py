"""Items and families that work differently for two groups of subjects of matched ability."""
