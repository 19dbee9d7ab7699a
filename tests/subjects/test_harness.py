"""The command and HTTP subjects, which speak the same JSON."""

import fcntl
import json
import sys
import time

import pytest

from adaptive.subjects import Command, Http, PermanentError, TransientError
from adaptive.subjects.faults import TrialError
from adaptive.tasks import Custom
from benchmarks.loopback import serve


def script(text, *arguments, **settings):
    return Command(command=["sh", "-c", text, "sh", *arguments], **settings)


def answering(answer, **settings):
    return script('echo log line; printf "%s\\n" "$1"', json.dumps(answer), **settings)


def test_the_trial_goes_in_and_arguments_reach_no_shell(attempt):
    subject = script(
        """printf '{"score": 1, "reply": "%s", "data": %s}' "$1" "$(cat)" """, "$(id);*"
    )
    outcome = attempt(subject, seed=7, level="a b")
    assert outcome.reply == "$(id);*"
    assert outcome.data == {"id": 0, "context": {"level": "a b"}, "seed": 7, "item": None}
    with pytest.raises(ValueError, match="no shell"):
        Command(command="echo 1")


@pytest.mark.parametrize(
    ("answer", "score"), [(True, 1), (0.25, 0.25), ({"score": False, "error": None}, 0)]
)
def test_forms_of_an_answer(attempt, answer, score):
    assert attempt(answering(answer)).score == score


@pytest.mark.parametrize(
    ("answer", "kind", "cause", "cost"),
    [
        ({"scor": 1, "cost": 2}, TrialError, "did you mean 'score'", 2),
        ({"score": 7, "cost": 2}, TrialError, "score", 2),
        ({"score": 1, "cost": -1}, TrialError, "cost", None),
        (float("nan"), TrialError, "finite", None),
        ("yes", TrialError, "'yes'", None),
        ({"error": "busy", "retry_after": 3, "cost": 0}, TransientError, "busy", 0),
        ({"error": "no licence", "permanent": True}, PermanentError, "no licence", None),
    ],
)
def test_other_answers_are_errors_that_keep_their_cost(attempt, answer, kind, cause, cost):
    with pytest.raises(TrialError, match=cause) as caught:
        attempt(answering(answer))
    assert (caught.type, caught.value.cost) == (kind, cost)


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (script("echo 1; echo broken $MY_API_KEY >&2; exit 3"), r"exited with 3: broken \[key\]"),
        (script("echo hello"), "not JSON: 'hello'"),
        (script("yes"), "more than 8 MiB"),
        (Command(command=["./no-such-program"]), "cannot start"),
    ],
)
def test_a_failed_command_is_explained(attempt, subject, cause, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "not-a-real-key")
    with pytest.raises(TrialError, match=cause):
        attempt(subject)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["wait", "echo 1"])
def test_no_child_outlives_a_time_out_or_the_answer(attempt, tmp_path, ending):
    # The child inherits the lock, which is free again only when the whole group has gone.
    lock = tmp_path / "lock"
    holder = "import fcntl; fcntl.flock(9, fcntl.LOCK_EX)"
    text = f'exec 9> "$1"; "$2" -S -c "{holder}"; echo held >&9; sleep 300 & {ending}'
    subject = script(text, lock, sys.executable, timeout=2)
    if ending == "wait":
        with pytest.raises(TimeoutError):
            attempt(subject)
    else:
        assert attempt(subject).score == 1
    with lock.open() as file:
        assert file.read() == "held\n"
        time.sleep(0.2)
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_service_is_sent_the_messages_and_its_reply_is_scored(attempt, monkeypatch):
    async def service(request):
        assert request.headers["authorization"] == "Bearer not-a-real-key"
        request.respond({"reply": request.body["messages"][0]["content"][::-1], "cost": 3})

    monkeypatch.setenv("MINE", "not-a-real-key")
    with serve(service) as url:
        task = Custom(generator=lambda trial: ("abc", "cba"))
        outcome = attempt(Http(url=url, api_key_env="MINE", task=task))
    assert (outcome.score, outcome.cost, outcome.reply) == (1, 3, "cba")


@pytest.mark.parametrize("url", ["127.0.0.1/x", "file:///x", "http://me:pw@127.0.0.1/"])
def test_a_bad_url_is_refused(url):
    with pytest.raises(ValueError, match="URL"):
        Http(url=url)
