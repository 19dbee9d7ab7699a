"""Reads keys from the environment, and keeps them out of everything that is stored or shown."""

import os
import re

from adaptive.core.errors import InputError

_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST = 8  # a shorter value is a placeholder such as "ollama", and would match ordinary text


def read_key(variable: str) -> str:
    """The key in an environment variable."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
        raise InputError("api_key_env is the name of an environment variable, not the key itself")
    if not (key := os.environ.get(variable, "").strip()):
        raise InputError(f"the environment variable {variable} holds no key")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the key in {variable} has a character that no header can hold")
    return key


def environment_keys() -> list[str]:
    """The values of the environment variables whose names say that they are secret."""
    return [os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name)]


def redact(text: str, keys: list[str]) -> str:
    """`text` with each key replaced."""
    for key in keys:
        if len(key) >= _SHORTEST:
            text = text.replace(key, "[key]")
    return text
