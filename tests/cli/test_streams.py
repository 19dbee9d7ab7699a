"""Standard output holds the answer alone, and with --json one document, however a command ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from adaptive import Study
from adaptive.cli.main import build

pytestmark = pytest.mark.usefixtures("no_plots")

NOISY = """
import os, sys
print("importing")
def talks(trial):
    os.system("echo child")
    return True
def leaves(trial): sys.exit(0)
def breaks(context): return context["nothing"]
"""


@pytest.fixture
def noisy(write_spec):
    Path("own.py").write_text(NOISY)
    return write_spec('[subject]\nkind = "python"\nfunction = "own.py:talks"')


# `harbor` needs Harbor to read its flags, so test_harbor.py has its case.
@pytest.mark.parametrize("name", sorted({*typer.main.get_command(build()).commands} - {"harbor"}))
def test_a_wrong_flag_is_a_json_error(cli, name):
    if name == "eval":
        pytest.importorskip("inspect_ai")  # it hands unknown flags to Inspect
    ran = cli(name, "--no-such-flag", "--json")
    assert ran.code == 2 and "--no-such-flag" in ran.json["error"]


@pytest.mark.slow
def test_what_imports_and_child_processes_print_goes_to_stderr(cli, noisy):
    asked = cli("ask", noisy)
    assert asked.json["id"] == 0 and "importing" in asked.err
    cli("tell", noisy, 0, "--release")
    ran = cli("run", noisy, "--set", "stop.max_trials=2", "--json")
    assert ran.json["trials"] == 2 and ran.err.count("child") == 2


def test_users_code_that_breaks_is_an_error_and_is_located(cli, noisy):
    ran = cli("run", noisy, "--set", "cost=own.py:breaks", "--json")
    assert ran.code == 1 and "KeyError" in ran.json["error"] and "own.py" in ran.err


def test_a_subjects_exit_is_located_with_no_traceback(cli, noisy):
    ran = cli("run", noisy, "--set", "subject.function=own.py:leaves", "--json")
    assert ran.json["stop_message"].endswith("SystemExit: 0 (at own.py:7)")
    assert ran.code == 1 and "Traceback" not in ran.err


@pytest.mark.slow
def test_a_subjects_name_is_in_its_report_and_may_change(cli, noisy):
    for name in ("First name", "Second name"):
        cli("run", noisy, "--set", "stop.max_trials=2", "--set", f"subject.name='{name}'")
        assert cli("report", "s.db", "--report", "r.html").code == 0
        assert all(
            f"<h1>{name}, by size" in Path(page).read_text() for page in ("s.html", "r.html")
        )


def test_a_subjects_exception_is_located(cli, noisy):
    ran = cli("run", noisy, "--set", "subject.function=own.py:breaks", "--json")
    assert ran.json["stop_message"].endswith("is not subscriptable (at own.py:8)")


@pytest.mark.slow
def test_a_journal_in_place_of_a_spec_or_a_table_is_named(cli, write_spec):
    cli("ask", write_spec(""))
    assert all("s.db is a journal" in cli(name, "s.db").err for name in ("run", "fit"))


def test_a_told_error_keeps_no_key(cli, write_spec, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-secret-123")
    cli("ask", write_spec(""))
    cli("tell", "s.db", 0, "--error", "bad key sk-secret-123")
    assert Study.open("s.db").records[0].outcome.error == "bad key [key]"


@pytest.mark.slow
def test_terminating_a_run_ends_the_commands_that_it_started(write_spec):
    os.mkfifo("pid")
    spec = write_spec(
        '[subject]\nkind = "command"\ncommand = ["sh", "-c", "echo $$ > pid; exec sleep 600"]'
    )
    command = [sys.executable, "-m", "adaptive", "run", spec, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        child = int(Path("pid").read_text())
        process.terminate()
        assert b'"error"' in process.communicate(timeout=60)[0] and process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
    assert Study.open("s.db").result().stop_reason == "interrupted"
