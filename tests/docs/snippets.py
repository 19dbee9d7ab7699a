"""Runs the blocks of one Markdown page, in order, in the working folder: snippets.py PAGE

Python blocks share their names, and may use `await` as in a notebook. A block whose first line is
`# NAME.toml` or `# NAME.py` is written to that file. A block under `<!-- not run: WHY -->` is
left out. Any command that fails in a shell block fails the page.
"""

import ast
import asyncio
import inspect
import re
import subprocess
import sys
import textwrap
from pathlib import Path

BLOCK = re.compile(
    r"^(?P<skip> *<!-- not run: [^\n]+ -->\n)? *```(?P<language>\w*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


def blocks(page):
    """The line, language and code of each block that runs."""
    text = Path(page).read_text(encoding="utf-8")
    for found in BLOCK.finditer(text):
        if not found["skip"] and found["language"] in ("python", "sh", "toml"):
            line = text.count("\n", 0, found.start("code"))
            yield line, found["language"], textwrap.dedent(found["code"])


def run(page):
    names = {"__name__": "__main__"}
    sys.path[0] = ""
    for line, language, code in blocks(page):
        print(f"--- {page}:{line}", file=sys.stderr, flush=True)
        if named := re.match(r"# ([\w.-]+\.(?:toml|py))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        if language == "sh":
            subprocess.run(["bash", "-e", "-c", code], check=True)
        elif language == "python":
            program = compile("\n" * line + code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if inspect.iscoroutine(waiting := eval(program, names)):
                asyncio.run(waiting)


if __name__ == "__main__":
    run(sys.argv[1])
