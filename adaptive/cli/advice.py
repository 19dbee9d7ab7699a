"""Fits the advice in an error to the command that was run.

The readers serve every command, and cannot know which of the flags for tables it has.
"""

import re
from collections.abc import Collection
from typing import Any

from typer.core import TyperCommand

from adaptive.core.reading import PLAIN, as_flags

_IN_SPECS = {f"--{name}": f"reading.{name.replace('-', '_')}" for name in as_flags(PLAIN)}
_FOR_TABLES = {*_IN_SPECS, "--skip-incomplete", "--column", "--tasks", "--score", "--item"}
_FOR_TABLES |= {"--axis", "--where", "--agent", "--release-dates"}
# Quoted text is the user's, and text in backticks is another command.
_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*"|`[^`]*`"""
_FLAG = re.compile(rf"{_QUOTED}|(?<![\w/-])(--[a-z][a-z-]*)")
_CLAUSE = re.compile(rf"((?:{_QUOTED}|.)+?)(\. |; |, or |, and |$)", re.DOTALL)
# For a flag that does not exist, the flag that does its job, and how to write that.
_INSTEAD = {
    "--log": ("--axis", "for a log scale, write --axis NAME:log"),
    "--rising": ("--axis", "write --axis NAME:rising"),
    "--watch": ("--better", "write --better lower to watch for a rise, or higher for a fall"),
}


class Advising(TyperCommand):
    """A command that answers an unknown flag with the one that does its job."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # whose class differs between Typer's releases
            unknown = getattr(error, "option_name", "")
            flag, advice = _INSTEAD.get(unknown, ("", ""))
            if any(flag in parameter.opts for parameter in self.params):
                ctx.fail(f"No such option: {unknown}; {advice}")
            raise


def fitted(message: str, flags: Collection[str], *, spec: bool) -> str:
    """The message, less each clause that advises a flag for tables that is not among `flags`.

    If the command was given a `spec`, a flag that is also a key of specs is named as that key.
    """

    def named(found: re.Match[str]) -> str:
        if not (spec and (key := _IN_SPECS.get(found[1]))):
            return found[0]
        return (
            f"{found[1]} (for a spec's table, {key})" if found[1] in flags else f"the spec's {key}"
        )

    (text, joint), *rest = _CLAUSE.findall(message) or [("", "")]
    for clause, after in rest:
        clause = _FLAG.sub(named, clause)
        lacking = _FOR_TABLES.intersection(_FLAG.findall(clause)).difference(flags)
        if not lacking or "adaptive " in clause:
            text, joint = text + joint + clause, after
        elif after == ". ":
            joint = after
    return text
