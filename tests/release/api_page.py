"""Writes docs/reference/api.md from the docstrings: `python -m tests.release.api_page`."""

import inspect
import textwrap
from pathlib import Path

from tests.release import public

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "api.md"
_OPENING = """\
# Python interface

<!-- Made from the docstrings by `python -m tests.release.api_page`. -->

What this page lists is public and keeps working; every other name may change. Records are frozen,
refuse unknown keys, and have `model_dump()` if they are pydantic models. A value that a record
refuses raises pydantic's `ValidationError`; other bad input raises `InputError`. Both are a
`ValueError`. The [spec reference](spec.md) explains the fields of subjects and tasks.
"""


def _words(thing):
    """The thing's own docstring, with its paragraphs left as they are."""
    text = vars(thing).get("__doc__") if inspect.isclass(thing) else thing.__doc__
    made_up = not text or text.startswith(f"{getattr(thing, '__name__', '')}(")
    return "" if made_up else inspect.cleandoc(text)


def _signature(name, thing):
    signature = str(inspect.Signature(public.parameters(thing))).replace("Ellipsis", "...")
    return "await " * inspect.iscoroutinefunction(thing) + name + signature


def _entry(name, thing, *, made_by_users, shown):
    yield f"### {name}"
    fields = public.fields(thing) if inspect.isclass(thing) else {}
    if fields:
        listed = (k if v is None or not made_by_users else f"{k}={v}" for k, v in fields.items())
        yield textwrap.fill("Fields: " + ", ".join(f"`{field}`" for field in listed), 100)
    elif made_by_users and public.parameters(thing):
        yield textwrap.indent(textwrap.fill(_signature(name, thing), 96), "    ")
    yield _words(thing)
    lines = []
    for label, member in public.members(thing).items() if inspect.isclass(thing) else ():
        if (words := _words(member)) or not hasattr(thing.__base__, label):
            call = label if isinstance(member, property) else _signature(label, member)
            if member not in shown:
                lines.append(f"- `{call}`" + f": {' '.join(words.split())}" * bool(words))
        shown.add(member)
    yield "\n".join(lines)


def text():
    parts, shown, exported = [_OPENING.strip()], set(), public.exported()
    for module in public.MODULES:
        parts.append(f"## {module}")
        own = {
            n.rpartition(".")[2]: t for n, t in exported.items() if n.rpartition(".")[0] == module
        }
        # Base classes come first, and their methods are not listed again.
        for name in sorted(own, key=lambda n: (n not in ("Study", "Subject", "Task"), n)):
            parts += _entry(name, own[name], made_by_users=True, shown=shown)
    parts += [
        "## What they return",
        "Each heading is a way to get such a value, or a sequence of them.",
    ]
    for name, kind in public.handed_out().items():
        parts += _entry(name, kind, made_by_users=False, shown=shown)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
