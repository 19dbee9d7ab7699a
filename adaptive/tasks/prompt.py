"""Turns a problem into chat messages."""

from collections.abc import Iterator, Mapping
from string import Formatter
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Frozen, level_name
from adaptive.core.trial import Trial
from adaptive.tasks.base import Problem, Turn

Messages = list[dict[str, str]]


def _names(template: str) -> Iterator[str]:
    """The names in a template. Attributes, indexes and nested fields are refused."""
    advice = "a template takes {name}; write {{ and }} for plain braces"
    try:
        parts = list(Formatter().parse(template))
    except ValueError as error:
        raise InputError(f"{error}: {advice}") from None
    for _, name, layout, _ in parts:
        if name is not None:
            if not name.replace("-", "_").replace(" ", "_").isidentifier() or "{" in (layout or ""):
                raise InputError(f"cannot fill {{{name}}}: {advice}")
            yield name


def _checked(template: str) -> str:
    list(_names(template))
    return template


Template = Annotated[str, AfterValidator(_checked)]


class Wording(Frozen):
    """The parts of a prompt. A variant replaces those that it gives."""

    template: Template | None = None
    system: Template | None = None
    examples: tuple[Turn, ...] | None = None
    fields: dict[str, str] = {}


class Prompt(Wording):
    """A `template` for the user's turn, a `system` prompt, and few-shot `examples`.

    Both templates may name {question}, the problem's fields, the item's data, the context's values
    and the prompt's own `fields`. `variants[axis][level]` applies when the context has that level.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    variants: dict[str, dict[str, Wording]] = {}

    def wording(self, context: Context) -> Wording:
        """The prompt with the context's variants applied, in the order declared."""
        parts: dict[str, Any] = {name: getattr(self, name) for name in Wording.model_fields}
        for axis, levels in self.variants.items():
            if axis not in context:
                hint = suggest(axis, context)
                raise InputError(f"the prompt has variants for {axis!r}, which is no axis; {hint}")
            value = context[axis]
            variant = levels.get(level_name(value)) or levels.get(str(value))
            if variant is None:
                hint = suggest(level_name(value), levels)
                raise InputError(f"the prompt has no variant for {axis} = {value!r}; {hint}")
            fields = parts["fields"] | variant.fields
            parts |= {name: part for name, part in variant if part is not None} | {"fields": fields}
        return Wording.model_construct(**parts)

    def reads(self) -> set[str]:
        """The names that can change the messages."""
        variants = [variant for levels in self.variants.values() for variant in levels.values()]
        texts = [text for each in (self, *variants) for text in (each.template, each.system)]
        return {*self.variants, *(name for text in texts for name in _names(text or ""))}

    def messages(self, trial: Trial, problem: Problem, default: str = "{question}") -> Messages:
        """The conversation to send. `default` is the template if the prompt has none."""
        wording = self.wording(trial.context)
        data = trial.item.data if trial.item and isinstance(trial.item.data, dict) else {}
        values = {**data, **trial.context, **problem.fields, **wording.fields}
        values["question"] = problem.question
        system = problem.system if wording.system is None else _fill(wording.system, values)
        said = [("system", system)] if system else []
        for turn in (*(wording.examples or ()), *problem.turns):
            said += [("user", turn.user), ("assistant", turn.assistant)]
        said.append(("user", _fill(wording.template or default, values)))
        return [{"role": role, "content": content} for role, content in said]


def _fill(template: str, values: Mapping[str, object]) -> str:
    try:
        return template.format_map(values)
    except KeyError as error:
        name = error.args[0]
        raise InputError(f"the prompt names {{{name}}}; {suggest(name, values)}") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"cannot fill the template {template!r:.80}: {error}") from None
