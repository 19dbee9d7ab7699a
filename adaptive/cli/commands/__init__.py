"""One module a command. Each defines `command` and imports heavy modules inside it."""
