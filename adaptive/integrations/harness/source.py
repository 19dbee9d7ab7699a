"""Checksums of a task's own source files, one for each top-level definition.

The files are the task's and those that it imports, apart from installed libraries. Comments and
layout do not count.
"""

import ast
import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from sysconfig import get_paths
from typing import Any, NamedTuple

from adaptive.tasks.code import digest

_OURS = {"adaptive", "strategies", "inspect_ai"}
_STEPS = {"solver", "scorer", "tool", "agent", "approver"}  # Inspect's decorators of what runs
_DATASETS = {".json", ".jsonl", ".csv", ".parquet"}  # the samples' own checksums cover these
_REST = "top-level code"


class Source(NamedTuple):
    """For each file, its definitions as "NAME@CHECKSUM, ...".

    `running` has those that a solver, tool or scorer can reach by name, and `building` the rest,
    which set the task and its dataset up.
    """

    running: dict[str, str]
    building: dict[str, str]


def read_source(task_file: Path | None, steps: Iterable[Any]) -> Source:
    """`steps` are the solvers and scorers that are not Inspect's own."""
    roots, starts = set[str](), [task_file] if task_file else []
    for step in map(inspect.unwrap, steps):
        if (code := getattr(step, "__code__", None)) and not _installed(Path(code.co_filename)):
            starts.append(Path(code.co_filename))
            roots |= {step.__qualname__, *code.co_names}
    trees = _own_files([path.resolve() for path in starts])
    files = {path: _definitions(tree) for path, tree in trees.items()}
    reached, found = _reached(files.values(), roots), Source({}, {})
    for path, definitions in files.items():
        home = next(iter(files)).parent
        label = (
            path.relative_to(home) if path.is_relative_to(home) else Path(*path.parts[-2:])
        ).as_posix()
        for part, runs in (found.running, True), (found.building, False):
            names = sorted(name for name in definitions if (name in reached) == runs)
            if marks := [f"{name}@{_checksum(definitions[name], path)}" for name in names]:
                part[label] = ", ".join(marks)
    return found


def edits(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """Name the definitions that differ between two parts of a `Source`."""
    for file in {**old, **new}:
        before, after = (set(filter(None, part.get(file, "").split(", "))) for part in (old, new))
        if names := sorted({mark.partition("@")[0] for mark in before ^ after}):
            yield f"{file} has changed ({', '.join(names[:8])})"


def is_file(reference: str | Path) -> bool:
    return os.path.isfile(reference)  # noqa: PTH113  (Path raises for a text too long for a name)


def _installed(path: Path) -> bool:
    return "site-packages" in path.parts or path.is_relative_to(get_paths()["stdlib"])


def _own_files(starts: list[Path]) -> dict[Path, ast.Module]:
    """An installed task's own files are those of its folder."""
    trees: dict[Path, ast.Module] = {}
    queue = list(starts)
    for path in queue:
        own = not _installed(path) or path.is_relative_to(starts[0].parent)
        if own and path not in trees and path.suffix == ".py" and path.is_file():
            trees[path] = ast.parse(path.read_bytes())
            queue += _imports(path, trees[path], starts[0].parent)
    return trees


def _imports(path: Path, tree: ast.Module, home: Path) -> Iterator[Path]:
    """Where each import may lead. One inside a function has not run yet, so files are sought."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names, level = [alias.name for alias in node.names], 0
        elif isinstance(node, ast.ImportFrom):
            module, level = node.module or "", node.level
            names = [module, *(f"{module}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            if name.partition(".")[0] in _OURS:
                continue
            place = (path.parents[level - 1] if level else home).joinpath(*name.split("."))
            yield from (Path(f"{place}.py"), place / "__init__.py")
            if not level and (file := getattr(sys.modules.get(name), "__file__", None)):
                yield Path(file).resolve()


def _definitions(tree: ast.Module) -> dict[str, list[ast.stmt]]:
    """The top-level statements, under each name that they define or assign to."""
    found: dict[str, list[ast.stmt]] = defaultdict(list)
    for node in tree.body[bool(ast.get_docstring(tree)) :]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found[node.name].append(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                alone = type(node)(**{**vars(node), "names": [alias]})
                found[alias.asname or alias.name.partition(".")[0]].append(alone)
        elif "__main__" not in ast.unparse(getattr(node, "test", ast.Pass())):
            for name in sorted(_assigned(node)) or [_REST]:
                found[name].append(node)
    return found


def _assigned(statement: ast.stmt) -> set[str]:
    """The names that a statement assigns to or, as with `RULES.append(...)`, may change."""
    targets = [
        node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)
    ]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        targets.append(statement.value.func)
    loops = [node.target for node in ast.walk(statement) if isinstance(node, ast.comprehension)]
    names = {node.id for each in targets for node in ast.walk(each) if isinstance(node, ast.Name)}
    return names - _words(loops)


def _words(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the code mentions."""
    inner = (each for node in nodes for each in ast.walk(node))
    named = (getattr(each, field, None) for each in inner for field in ("id", "attr", "name"))
    return {name for name in named if isinstance(name, str)}


def _reached(files: Iterable[Mapping[str, list[ast.stmt]]], roots: set[str]) -> set[str]:
    uses: dict[str, set[str]] = defaultdict(set)
    for definitions in files:
        for name, nodes in definitions.items():
            decorators = _words(each for n in nodes for each in getattr(n, "decorator_list", ()))
            if decorators & _STEPS:
                roots = roots | {name}
            if "task" not in decorators:
                uses[name] |= _words(nodes)
    reached, queue = set[str](), list(roots)
    for name in queue:
        if name in uses and name not in reached:
            reached.add(name)
            queue += uses[name]
    return reached


def _checksum(nodes: list[ast.stmt], path: Path) -> str:
    """A constant that is read from a file, as a prompt may be, stands for that file's text too."""
    text = "\n".join(map(ast.unparse, nodes))
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and _words([node]) & {"read", "read_text"}:
            constants = [each for each in ast.walk(node) if isinstance(each, ast.Constant)]
            constants.sort(key=lambda each: (each.lineno, each.col_offset))
            parts = [each.value for each in constants if isinstance(each.value, str)]
            for end in range(1, len(parts) + 1):
                file = path.parent.joinpath(*parts[:end])
                if file.suffix not in _DATASETS and is_file(file):
                    text += digest(file.read_bytes())
    return digest(text)[:6]
