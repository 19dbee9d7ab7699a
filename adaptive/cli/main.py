"""Finds the commands, and turns errors into messages and exit codes."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from adaptive import __version__
from adaptive.cli import commands
from adaptive.cli.common import Exit, emit, note
from adaptive.core.errors import AdaptiveError


def _version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def build() -> typer.Typer:
    # Plain help: loading rich to draw boxes around it would double the wait.
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )

    @app.callback()
    def _root(
        version: Annotated[
            bool, typer.Option("--version", callback=_version, help="Print the version.")
        ] = False,
    ) -> None:
        """Find where an AI system's capability ends, with an honest interval and few trials."""

    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def _explain(error: Exception) -> str | None:
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        return "; ".join(
            ": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"]])).replace(
                "Value error, ", ""
            )
            for e in error.errors()
        )
    return str(error) if isinstance(error, AdaptiveError | OSError) else None


def main() -> None:
    try:
        build()(prog_name="adaptive")
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        note(f"error: {message}")
        if "--json" in sys.argv:
            emit({"error": message}, "", as_json=True)
        sys.exit(Exit.ERROR)
