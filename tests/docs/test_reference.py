"""The references name every command, flag and spec key."""

import re
from pathlib import Path

import typer

from adaptive.cli.main import build
from adaptive.spec import Spec
from adaptive.spec.mistakes import _models_in

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"


def test_every_command_and_flag_is_described():
    text = (REFERENCE / "cli.md").read_text(encoding="utf-8")
    _, *parts = re.split(r"^## (.+)$", text, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    sections["harbor"] += sections["eval"]
    missing = [
        (name, flag)
        for name, command in typer.main.get_command(build()).commands.items()
        for parameter in command.params
        for flag in parameter.opts
        if flag.startswith("--")
        and not re.search(f"`{flag}[` ]", sections[name] + sections["Shared flags"])
    ]
    assert missing == []


def test_every_spec_key_is_described():
    text, models = (REFERENCE / "spec.md").read_text(encoding="utf-8"), [Spec]
    for model in models:
        inner = (found for f in model.model_fields.values() for found in _models_in(f.annotation))
        models.extend(set(inner) - set(models))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    assert {key for model in models for key in model.model_fields} - words == set()
