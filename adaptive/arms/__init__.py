"""Several subjects or prompts in one study, as comparisons and elicitations have them."""
