"""Runs the blocks of one Markdown page, in order, in the working folder: snippets.py PAGE

Python blocks share their names, and may use `await` as in a notebook. A block whose first line is
`# NAME.toml` or `# NAME.py` is written to that file. A block under `<!-- not run: WHY -->` is
left out. Any command that fails in a shell block fails the page.

A `text` block right after a block that runs must be what it prints on standard output. With
REWRITE_OUTPUT set, as by `make docs-output`, the page is corrected instead.
"""

import ast
import asyncio
import difflib
import inspect
import io
import os
import re
import subprocess
import sys
import textwrap
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

BLOCK = re.compile(
    r"^(?P<skip> *<!-- not run: [^\n]+ -->\n)? *```(?P<language>\w*)\n(?P<code>.*?)^ *```$"
    r"(?:\n+```text\n(?P<output>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)


def execute(language, code, page, names, capture):
    """Run one block, and return what it prints if that is to be captured."""
    if language == "sh":
        stdout = subprocess.PIPE if capture else None
        return subprocess.run(
            ["bash", "-e", "-c", code], check=True, stdout=stdout, text=True
        ).stdout
    printed = io.StringIO()
    if language == "python":
        program = compile(code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        with redirect_stdout(printed) if capture else nullcontext():
            if inspect.iscoroutine(waiting := eval(program, names)):
                asyncio.run(waiting)
    return printed.getvalue()


def run(page):
    """Run the page's blocks, and return its text with the output that they really print."""
    text, names = Path(page).read_text(encoding="utf-8"), {"__name__": "__main__"}
    sys.path[0] = ""

    def with_output(found):
        if found["skip"] or found["language"] not in ("python", "sh", "toml"):
            return found[0]
        line, code = text.count("\n", 0, found.start("code")), textwrap.dedent(found["code"])
        print(f"--- {page}:{line}", file=sys.stderr, flush=True)
        if named := re.match(r"# ([\w.-]+\.(?:toml|py))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        shown = found["output"] is not None
        printed = execute(found["language"], "\n" * line + code, page, names, shown)
        return f"{text[found.start() : found.start('output')]}{printed}```" if shown else found[0]

    return BLOCK.sub(with_output, text)


if __name__ == "__main__":
    page = Path(sys.argv[1])
    shown, printed = page.read_text(encoding="utf-8"), run(str(page))
    if shown != printed and os.environ.get("REWRITE_OUTPUT"):
        page.write_text(printed, encoding="utf-8")
    elif shown != printed:
        lines = (text.splitlines(keepends=True) for text in (shown, printed))
        difference = "".join(difflib.unified_diff(*lines, "shown", "printed"))
        sys.exit(f"{difference}If the new output is right, run `make docs-output`.")
