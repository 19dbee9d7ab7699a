"""One module for each kind of evidence, with `topic(document)` and `sections(document)`."""
