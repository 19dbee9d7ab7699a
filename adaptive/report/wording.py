"""Counts, times and names in words, the same on a page and in a terminal."""

import re
from datetime import UTC, datetime

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def count(amount: int, noun: str) -> str:
    """Such as "1 trial" or "1,200 trials"."""
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def moment(when: datetime) -> str:
    """Such as "2026-03-01 14:05 UTC"."""
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def duration(seconds: float) -> str:
    """A length of time in the largest unit of which it has two, such as "3 days"."""
    units = {"day": 86400, "hour": 3600, "minute": 60}
    unit = next((unit for unit, size in units.items() if seconds >= 2 * size), "second")
    return count(int(max(seconds, 0) // units.get(unit, 1)), unit)


def clipped_name(name: str, limit: int) -> str:
    """A name on one line. A long one loses its middle, since names differ at either end."""
    name = " ".join(name.split())
    return name if len(name) <= limit else f"{name[: limit // 3]}…{name[limit // 3 - limit + 1 :]}"


def sentences(*parts: str | None) -> str:
    """Those of the parts that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))


def heading(name: str) -> str:
    """A name such as "along_level" as the start of a sentence."""
    return name[:1].upper() + name[1:].replace("_", " ")
