import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from adaptive import Axis, Item, Outcome, Pool, Stop, Study, score_study, selection_study
from adaptive.server.client import RemoteStudy, Unreachable
from adaptive.server.messages import Ask
from adaptive.server.worker import Worker
from adaptive.subjects.command import Command
from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture
def run(cli):  # noqa: F811
    return cli


@pytest.mark.slow
def test_ask_tell_and_status_take_a_url(site, run, monkeypatch):
    url = f"{site.url}/studies/s"
    assert [trial["id"] for trial in run("ask", url, "--count", 2, "--json").json["trials"]] == [
        0,
        1,
    ]
    told = run("tell", url, 0, "pass", "--cost", 2, "--transcript", "https://logs.test/0", "--json")
    assert told.json == {"trial": 0, "counted": True}
    assert run("tell", f"{site.url}/api/studies/s", 1, "--release").code == 0
    assert "is not out" in run("tell", url, 1, "--release").err
    assert "no items" in run("ask", url, "--format", "ids").err and not site.read("/leases")
    for flags in ([], ["--json"], ["--check"]):
        here, there = (run("status", source, *flags) for source in (site.folder / "s.db", url))
        assert (there.code, there.out) == (here.code, here.out)
    assert 'href="https://logs.test/0"' in site.get("/studies/s/trials/0").text
    site.call("pause")
    assert run("ask", url).code == 5
    assert "did you mean 's'" in run("status", f"{url}s").err
    monkeypatch.setenv("ADAPTIVE_TOKEN", "another-token")
    assert "refuses the token" in run("status", url).err
    for mark in ("?", "#", "/trials?outcome=error#"):
        assert run("status", f"{url}{mark}token={site.tokens.read}").code == 0


def test_a_url_gives_the_exit_code_that_its_journal_gives(site, run):
    items = [{"task_id": str(n)} for n in range(30)]
    harm = score_study(items, stop=Stop(above=0.5), better="lower", journal=site.folder / "harm.db")
    pick = selection_study(
        items, candidates=["a", "b"], stop=Stop(max_trials=2), journal=site.folder / "pick.db"
    )
    for study, code in (harm, 4), (pick, 3):
        while trial := study.ask():
            study.tell(trial, 1)
        url = f"{site.url}/studies/{study.journal.stem}"
        assert [run("status", each, "--check").code for each in (study.journal, url)] == [code] * 2
    assert "needs the journal" in run("status", url, "--level", 0.8).err


def test_a_log_is_told_to_a_url_and_each_of_its_rows_counts_once(site, run, monkeypatch):
    monkeypatch.setattr("adaptive.server.client.MAX_TRIALS_PER_REQUEST", 1)
    pool = Pool(items=[Item(name, {"size": 5}) for name in "ab"])
    Study([Axis(name="size", low=0, high=10)], pool=pool, journal=site.folder / "p.db").close()
    url, log = f"{site.url}/studies/p", site.folder / "out.csv"
    assert set(run("ask", url, "--count", 4, "--format", "ids").out.split()) == {"a", "b"}
    log.write_text("task_id,score,cost\na,1,2\nb,0,3\n")
    assert run("tell", url, "--log", log, "--json").json == {"told": 2, "pending": 2}
    assert "no new row" in run("tell", url, "--log", log).err
    rows = site.read("/trials", "p")["trials"]
    assert {(row["item"], row["score"], row["cost"]) for row in rows} == {("a", 1, 2), ("b", 0, 3)}


def test_a_worker_runs_until_the_study_is_done_and_hides_the_token(site, run):
    site.call("stop", max_trials=2)
    answer = r"{\"score\": 1, \"cost\": 2, \"reply\": \"${ADAPTIVE_TOKEN-none}\"}"
    script = f"""grep -q '"id": 0' && exit 3; echo "{answer}" """
    link = ["--transcript", "https://logs.test/{id}"]
    ran = run("work", f"{site.url}/studies/s", *link, "--json", "--", "sh", "-c", script)
    assert ran.json == {"trials": 2, "errors": 1, "cost": 4, "stop_reason": "max_trials"}
    failed, scored, _ = site.read("/trials")["trials"]
    assert "exited with 3" in failed["error"] and scored["reply"] == "none"
    assert failed["data"] == {"transcript": "https://logs.test/0"}


def test_a_command_that_cannot_start_costs_no_trial(site, run):
    ran = run("work", f"{site.url}/studies/s", "--", "./missing")
    assert ran.code == 1 and "cannot start" in ran.err
    assert site.read()["errors"] == 0 and site.ids() == [0]


def worker(site, command, patience=30):
    study = RemoteStudy(f"{site.url}/studies/s", patience)
    return Worker(study, command, Ask(lease=0.3, worker="w"), print)


def test_a_worker_renews_its_lease_and_gives_the_trial_back_when_cancelled(site):
    async def watch():
        task, ends = (
            asyncio.create_task(worker(site, Command(command=["sleep", "60"])).run(1)),
            set(),
        )
        while len(ends) < 3:
            await asyncio.sleep(0.1)
            ends |= {lease["until"] for lease in site.read("/leases")}
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(asyncio.wait_for(watch(), 60))
    assert site.read("/leases") == [] and site.read()["pending"] == 1


def test_an_outcome_that_cannot_be_told_is_saved_for_later(site, run):
    async def subject(trial):
        site.stop()
        return Outcome(score=1, cost=40)

    with pytest.raises(Unreachable):
        asyncio.run(worker(site, subject, patience=0).run(1))
    site.start()
    (saved,) = Path().glob("untold-0-*.json")
    assert run("tell", f"{site.url}/studies/s", 0, "--outcome", saved).code == 0
    assert Study.open(site.folder / "s.db").result().cost == 40


def test_a_lost_answer_is_asked_for_again_under_the_same_key(site, monkeypatch):
    send, sent = httpx.Client.request, []

    def lose_the_first(*arguments, **options):
        sent.append(send(*arguments, **options))
        if len(sent) == 1:
            raise httpx.ReadError("reset")
        return sent[-1]

    monkeypatch.setattr(httpx.Client, "request", lose_the_first)
    with RemoteStudy(f"{site.url}/studies/s", 30) as study:
        assert [trial.id for trial in study.ask(Ask()).trials] == [0]
    assert len(sent) == 2 and site.read()["pending"] == 1


@pytest.mark.slow
def test_the_demo_prints_a_link_and_runs_trials(monkeypatch):
    monkeypatch.delenv("ADAPTIVE_TOKEN", raising=False)
    command = [sys.executable, "-m", "adaptive", "serve", "--demo", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = json.loads("".join(server.stdout.readline() for _ in range(5)))
            assert printed["url"].startswith("http://127.0.0.1:")
            with httpx.Client(follow_redirects=True, timeout=60, trust_env=False) as browser:
                page, token = printed["link"].split("#token=")
                assert "equals" in browser.post(page, data={"token": token}).raise_for_status().text
                status = f"{printed['url']}/api/studies/calculate"
                assert any(browser.get(status).json()["trials"] for _ in range(1000))
                journal = Path(browser.get(status).json()["journal"])
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0 and not journal.parent.exists()


def test_the_slurm_script_gives_each_worker_its_own_name_also_without_slurm(tmp_path):
    (stub := tmp_path / "adaptive").write_text('#!/bin/sh\necho "$@"\n')
    stub.chmod(0o755)
    script = Path(__file__).parents[2] / "examples" / "slurm_array.sh"

    def call(**slurm):
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", **slurm}
        return subprocess.check_output(["bash", script, "URL", "sh", "a"], env=env, text=True)

    in_array = call(SLURM_ARRAY_JOB_ID="7", SLURM_ARRAY_TASK_ID="2")
    assert in_array == "work URL --name slurm-7_2 -- sh a\n"
    assert call() != call()
