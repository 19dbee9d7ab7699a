from pathlib import Path
from typing import Annotated, Literal

import typer

from adaptive.cli.common import AsJson, emit
from adaptive.core.errors import InputError

SubjectKind = Literal["simulated", "openai", "anthropic", "python", "command", "none"]
Builtin = Literal["arithmetic", "context-length", "rule-keeping"]


def command(
    spec: Annotated[Path, typer.Argument(help="The spec file to write.")] = Path("study.toml"),
    kind: Annotated[SubjectKind, typer.Option(help="The kind of subject.")] = "simulated",
    study: Annotated[
        Builtin | None, typer.Option(help="Write this built-in study instead.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a commented spec to start from."""
    import shlex
    from importlib.resources import files

    if spec.suffix.lower() != ".toml":
        raise InputError(f"a spec's name ends in .toml: call it {spec}.toml")
    parts = ["study", kind, *["chat"] * (kind in ("openai", "anthropic"))]
    templates = files("adaptive") / "spec" / "templates"
    if study:
        if kind != "simulated":
            raise InputError("a built-in study comes with its subject: give --study or --kind")
        parts, templates = [study], files("adaptive") / "spec" / "studies"
    text = "\n".join((templates / f"{part}.toml").read_text(encoding="utf-8") for part in parts)
    spec.parent.mkdir(parents=True, exist_ok=True)
    try:
        with spec.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{spec} exists, and was left as it is. Choose another name.") from None
    step = f"adaptive {'ask' if kind == 'none' else 'run'} {shlex.quote(str(spec))}"
    emit({"spec": spec}, f"Wrote {spec}. Edit it, then: {step}", as_json=as_json)
