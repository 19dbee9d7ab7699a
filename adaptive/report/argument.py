"""The validity argument of a study, as a folded section of its report."""

from collections import Counter
from collections.abc import Iterator

from adaptive.evidence.argument.steps import Argument, Step, Topic
from adaptive.report.evidence import evidence_view
from adaptive.report.view import Block, Note, Section, Table
from adaptive.report.wording import count, heading

# The first screen says these in its own words.
_SAID_ABOVE = ("health", "precision", "gate")


def doubts(argument: Argument) -> list[Note]:
    """One warning for all the topics that speak against the result."""
    titles = [
        topic.title.lower()
        for step in argument.steps
        for topic in step.topics
        if topic.state == "concern" and topic.name not in _SAID_ABOVE
    ]
    text = f"The validity argument below has a concern about: {', '.join(titles)}."
    return [Note(text)] if titles else []


def argument_section(argument: Argument) -> Section:
    """The four steps, how far they carry the result, and what to watch."""
    states = Counter(topic.state for step in argument.steps for topic in step.topics)
    tally = f"{count(states['concern'], 'concern')}, {states['clear']} clear"
    advice = "To check a topic, save its command's JSON output, and then run:"
    blocks: list[Block] = [
        Section("What this supports", argument.supports),
        *(
            Section(f"{number}. {heading(step.name)}", list(_step(step)))
            for number, step in enumerate(argument.steps, 1)
        ),
        Note(advice, "neutral", code="adaptive report JOURNAL --evidence FILE"),
        Section("What to monitor", argument.monitor),
    ]
    title = f"Validity argument: {tally}, {states['not checked']} not checked"
    return Section(title, blocks, folded=True)


def _step(step: Step) -> Iterator[Block]:
    """What is open comes first, so that it is not lost under the evidence."""
    yield step.question
    yield Table(
        ["Still to check", "With"], [(t.title, t.command) for t in step.topics if t.command]
    )
    for topic in sorted(step.topics, key=lambda topic: bool(topic.evidence)):
        yield from _topic(topic)


def _topic(topic: Topic) -> Iterator[Block]:
    if topic.evidence:
        shown = [evidence_view(found).as_section("") for found in topic.evidence]
        yield Section(topic.title, [*topic.caveats, *shown])
    elif topic.name == "health":
        rows = [(heading(check.name), check.state, check.message) for check in topic.checks]
        yield Table(["Health check", "State", "Finding"], rows)
    elif topic.state == "not needed":
        yield Note("A rule or a function scored the replies.", "good", "No judge")
    else:
        yield from (
            Note(c.message, "good" if c.ok else "warning", topic.title) for c in topic.checks
        )
