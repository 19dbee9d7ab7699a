import os
import signal
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli.common import AsJson, emit, note
from adaptive.cli.streams import answer_now
from adaptive.core.errors import InputError, import_extra

_SHORT_TOKEN = 16  # characters


def command(
    folder: Annotated[
        Path | None, typer.Argument(help="Holds the specs and journals. By default, this one.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8750,
    demo: Annotated[
        bool, typer.Option("--demo", help="Run studies live from the shipped recordings.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a folder's studies live in a browser, and hand their trials to workers anywhere.

    Every request needs a token. It is ADAPTIVE_TOKEN, or else a new one, printed in a link.
    """
    import ipaddress
    import socket
    import tempfile

    for module in ("fastapi", "uvicorn"):
        import_extra(module, "web")
    from adaptive.server import app
    from adaptive.server import demo as recordings
    from adaptive.server.access import Tokens, link_part

    if demo and folder:
        raise InputError("--demo makes a folder of its own: give one or the other")
    given = [os.environ.get(name, "").strip() for name in ("ADAPTIVE_TOKEN", "ADAPTIVE_READ_TOKEN")]
    tokens = Tokens(*given)
    with ExitStack() as held:
        listener = held.enter_context(app.listen(host, port))
        if demo:
            folder = Path(held.enter_context(tempfile.TemporaryDirectory())) / "demo"
            folder.mkdir()
            recordings.write_specs(folder)
            note("SmolLM2-360M adds numbers. Its replies are recorded, so no model is called.")
        served = app.build(folder or Path(), tokens, recordings.working if demo else None)
        address = ipaddress.ip_address(listener.getsockname()[0])
        name = socket.gethostname() if address.is_unspecified else host
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        if not address.is_loopback:
            note("Warning: without TLS through a proxy, the network can read tokens and replies.")
            if len(tokens.write) < _SHORT_TOKEN:
                note(f"Warning: a token of under {_SHORT_TOKEN} characters can be guessed.")
        page = f"{url}/studies/{recordings.FIRST}" if demo else f"{url}/"
        # A token from the environment is its owner's to keep, so it stays out of the logs.
        link, to_read = (
            page if own else page + link_part(token)
            for own, token in zip(given, (tokens.write, tokens.read), strict=True)
        )
        lines = [
            f"Serving {served.state.folder.path}. Ctrl-C stops the server.",
            f"  Open:      {link}" + (" and sign in with ADAPTIVE_TOKEN" if given[0] else ""),
            f"  Read-only: {to_read}" + (" with ADAPTIVE_READ_TOKEN" if given[1] else ""),
        ]
        emit({"url": url, "link": link, "read_link": to_read}, "\n".join(lines), as_json=as_json)
        answer_now()
        # The server finishes its requests first, and the demo's folder is then removed.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        held.callback(signal.signal, signal.SIGTERM, before)
        app.run(served, listener)
