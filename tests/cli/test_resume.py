"""A resume goes on with the same measurement wherever it has moved, and refuses another."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.loopback import completion, serve

pytestmark = pytest.mark.usefixtures("no_plots")

STUDY = """
axes = [{name = "digits", low = 1, high = 9, integer = true}]
stop = {max_trials = 2}
"""
SUBJECTS = {
    "openai": """subject = {kind = "openai", model = "m", base_url = "URL/v1", api_key_env = "K"}
        task = {kind = "custom", generator = "own.py:make", scorer = "own.py:grade"}
        run = {count_as_wrong = ["cut_off"]}""",
    "http": 'subject = {kind = "http", url = "URL/run?agent=a&key=sk-first-123"}',
    "command": """subject = {kind = "command", timeout = 60, command = [
            "sh", "own.sh", "calls.log", "--api-key", "sk-first-123", "--token=sk-first-123"]}
        run = {count_as_wrong = ["timeout"]}""",
    "python": """[subject]
        kind = "python"
        function = "own.py:act"
        options = {api_key = "sk-first-123", score_key = "accuracy"}""",
}
CODE = """
def make(trial): return "1 + 1", 2
def grade(problem, reply): return reply == "2"
def act(trial, **options): return True
"""


@pytest.fixture
def begun(cli, monkeypatch):
    """Runs two trials in one folder, then moves it and restarts the server on another port."""

    async def answer(request):
        request.respond(completion("2") if "model" in request.body else {"score": 1})

    def begin(kind):
        first, second = (servers.enter_context(serve(answer)) for _ in "ab")
        Path("old").mkdir()
        Path("old/own.py").write_text(CODE)
        Path("old/own.sh").write_text("echo called >> $1; echo true")
        Path("old/s.toml").write_text(STUDY + SUBJECTS[kind].replace("URL", first))
        monkeypatch.setenv("K", "sk-first-123")
        assert cli("run", "old/s.toml").code == 0
        shutil.move("old", "new")
        edit("s.toml", first, second.replace("127.0.0.1", "localhost"))
        edit("s.toml", "sk-first-123", "sk-second-456")
        monkeypatch.setenv("K", "sk-second-456")
        return lambda *flags: cli("run", "new/s.toml", "--set", "stop.max_trials=4", *flags)

    with ExitStack() as servers:
        yield begin


def edit(name, old, new):
    path = Path("new", name)
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize("kind", SUBJECTS)
def test_a_new_folder_port_key_and_limit_resume_and_no_key_is_kept(begun, kind):
    resume = begun(kind)
    edit("own.py", "def act", "# a comment\ndef act")
    ran = resume("--json")
    assert (ran.code, ran.json.get("trials")) == (0, 4), ran.err
    kept = [path.read_bytes() for path in Path("new").glob("s.*") if path.suffix != ".toml"]
    for key in (b"sk-first", b"sk-second"):
        assert all(key not in content for content in [*kept, (ran.out + ran.err).encode()])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "file", "old", "new", "named"),
    [
        ("openai", "s.toml", '"m"', '"n"', "subject.model was 'm' and is now 'n'"),
        ("openai", "s.toml", "/v1", "/other/v1", "subject.base_url"),
        ("openai", "s.toml", "run = ", 'prompt = {system = "Hi"}\nrun = ', "prompt.system"),
        ("openai", "own.py", "1 + 1", "3 - 1", "task.generator"),
        ("openai", "own.py", "reply ==", "reply !=", "scorer.scorer"),
        ("openai", "s.toml", '["cut_off"]', "[]", "scorer.count_as_wrong"),
        ("http", "s.toml", "agent=a", "agent=b", "subject.url"),
        ("command", "own.sh", "true", "false", "subject.version was 'own.sh@"),
        ("command", "s.toml", "timeout = 60", "timeout = 30", "subject.timeout was 60"),
        ("command", "s.toml", "run = ", 'task = {kind = "arithmetic"}\nrun = ', "has_task"),
        ("python", "own.py", "True", "False", "subject.version was 'act@"),
        ("python", "s.toml", "accuracy", "fluency-a", "subject.options.score_key"),
    ],
)
def test_a_change_is_refused_by_name(cli, begun, kind, file, old, new, named):
    resume = begun(kind)
    edit(file, old, new)
    ran = resume()
    assert ran.code == 1 and named in ran.err
    assert cli("status", "new/s.db", "--json").json["trials"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "file"), [("command", "own.sh"), ("python", "own.py")])
def test_the_old_version_vouches_for_a_harmless_edit(cli, begun, kind, file):
    resume = begun(kind)
    edit(file, "true" if kind == "command" else "True", "1")
    version = cli("status", "new/s.db", "--json").json["identity"]["subject"]["version"]
    assert resume().code == 1
    assert resume("--set", f"subject.version={version}").code == 0
