"""Finds the commands, and turns errors into messages and exit codes."""

import json
import pkgutil
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NoReturn

import typer

from adaptive.cli import commands
from adaptive.cli.advice import Advising, fitted
from adaptive.cli.common import Exit, emit, note
from adaptive.cli.overview import ByJob
from adaptive.cli.reading import with_reading_flags
from adaptive.cli.streams import answer_alone, printable
from adaptive.core.errors import AdaptiveError
from adaptive.core.version import __version__
from adaptive.registry import provided


def _version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def build(wanted: str = "") -> typer.Typer:
    """The program. If the `wanted` command is known, the others are left out, to start sooner."""
    # Plain help: loading rich to draw boxes around it would double the wait.
    app = typer.Typer(
        cls=ByJob,
        epilog="Start with `adaptive demo`. `adaptive COMMAND --help` lists a command's flags.",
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
        """Measure an AI system's scores, thresholds and horizons, with few trials."""

    shared = (module.name for module in pkgutil.iter_modules(commands.__path__))
    paths = provided("commands") | {name: f"{commands.__name__}.{name}:command" for name in shared}
    for name, path in [(wanted, paths[wanted])] if wanted in paths else sorted(paths.items()):
        command = pkgutil.resolve_name(path)
        settings = getattr(command, "context_settings", None)
        add = app.command(name, cls=Advising, context_settings=settings)
        add(_guarded(name, with_reading_flags(command)))
    return app


def _guarded(name: str, command: Callable[..., None]) -> Callable[..., None]:
    """The command, ending in its answer or else in an error's message, and in nothing else."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        with answer_alone():
            try:
                command(**arguments)
            except (typer.Exit, typer.BadParameter):
                raise
            except KeyboardInterrupt:
                _fail(
                    "quit before the end; a journal keeps every finished trial",
                    Exit.QUIT,
                    arguments["as_json"],
                )
            except (Exception, SystemExit) as error:
                _fail(_advised(_explain(error), name, arguments), Exit.ERROR, arguments["as_json"])

    return guarded


def _advised(message: str, name: str, arguments: dict[str, Any]) -> str:
    """An error's message, with only the advice that this command can follow."""
    if "--" not in message:
        return message
    group: Any = typer.main.get_command(build(name))
    flags = [flag for parameter in group.commands[name].params for flag in parameter.opts]
    return fitted(message, flags, spec=".toml" in str(arguments).lower())


def _fail(message: str, code: Exit, as_json: bool) -> NoReturn:
    from adaptive.core.redaction import redact

    note(f"error: {message}")
    if as_json:
        emit({"error": printable(redact(message))}, "", as_json=True)
    raise typer.Exit(code)


def _explain(error: BaseException) -> str:
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        return "; ".join(
            ": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"]])).replace(
                "Value error, ", ""
            )
            for e in error.errors()
        )
    if isinstance(error, AdaptiveError | OSError):
        return str(error)
    note("".join(traceback.format_exception(error)).rstrip())  # locates a fault in code
    return f"stopped by {type(error).__name__}: {error}"


def main() -> None:
    try:
        build("".join(sys.argv[1:2]))(prog_name="adaptive")
    except AdaptiveError as error:  # from loading the kinds, before any command runs
        note(f"error: {error}")
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        sys.exit(Exit.ERROR)
    except SystemExit as leaving:
        # The parser leaves while it handles its complaint, whose class differs between releases.
        complaint = getattr(leaving.__context__, "format_message", None)
        if leaving.code == Exit.USAGE and complaint and "--json" in sys.argv:
            print(json.dumps({"error": complaint()}))
        raise
