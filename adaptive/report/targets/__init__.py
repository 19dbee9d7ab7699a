"""One module for each kind of target, with a function `sections(study, result)`."""
