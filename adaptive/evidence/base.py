"""What every validity tool returns, so that a study's report can cite it."""

from collections.abc import Sequence
from typing import Self

from adaptive.core.errors import InputError
from adaptive.core.identity import Identity, differences
from adaptive.core.interval import ThresholdInterval
from adaptive.core.result import Check, Result
from adaptive.core.tagged import Reported


class Evidence(Reported):
    """A tool's answer. As JSON it is what the tool's command prints.

    `identities` are those of the studies that it was drawn from; a plain table has none.
    `checks` say in a sentence each what was found, and whether it supports the study's claim.
    `notes` say what was left out or assumed.
    """

    identities: tuple[Identity, ...] = ()
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()

    _part = "evidence"
    _noun = "evidence"

    def topics(self) -> dict[str, Sequence[Check]]:
        """Its checks, by the topic of a study's argument. The first topic is its own."""
        return {self.kind: self.checks}

    def beside(self, result: Result) -> Self:
        """The evidence with its checks as they bear on a study's result."""
        return self

    def correction(self) -> ThresholdInterval | None:
        """The study's answer after a correction that the evidence makes."""
        return None

    def caveat(self, result: Result, name: str) -> str | None:
        """How far the evidence is known to be about this study. If it is not, it is refused."""
        own = result.identity
        known = [identity for identity in self.identities if identity.subject]
        if not (known and own.subject):
            return "Nothing in this evidence shows that it is about this study's subject."
        same = [identity for identity in known if identity.subject == own.subject]
        if not same:
            change = next(differences(own.subject, known[0].subject, "subject"))
            raise InputError(f"{name} is about another subject than this study's: {change}")
        if all(identity.task != own.task for identity in same):
            return "This was measured on the same subject, but on another task."
        return None
