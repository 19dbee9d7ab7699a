import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic_core import to_json

from adaptive import Axis, Item, Outcome, Pool, Stop, Study
from adaptive.cli.answers import describe
from adaptive.journal.store import Journal

SIZE = Axis(name="size", low=0, high=10)
LONG_KEY = {"Idempotency-Key": "k" * 201}


@pytest.mark.slow
def test_it_gives_the_trials_and_the_result_of_a_local_study(site):
    assert site.read()["trials"] == 0 and not (site.folder / "s.db").exists()
    local = Study([SIZE], Stop(max_trials=50))
    for _ in range(5):
        trial = local.ask()
        assert site.call("ask")["trials"] == [trial.model_dump(mode="json")]
        local.tell(trial, score := trial.context["size"] < 4, 0.25)
        told = site.call("tell", trial=trial.id, score=score, cost=0.25)
        assert told == {"trial": trial.id, "counted": True}
    stored = json.loads(to_json(describe(Study.open(site.folder / "s.db"))[0], inf_nan_mode="null"))
    assert site.read() == stored
    assert (stored["low"], stored["cost"]) == (local.result().low, 1.25)


def test_retries_double_nothing_even_across_a_restart(site):
    assert site.ids(count=2, key="a", worker="w") == [0, 1]
    site.call("tell", trial=0, score=1, cost=2)
    with site.away():
        pass
    assert site.ids(count=2, key="a", worker="w") == [0, 1]
    assert not site.call("tell", trial=0, score=1, cost=2)["counted"]
    assert site.call("release", trial=1, worker="w")["released"]
    assert site.ids(worker="other") == [1]
    assert not site.call("release", trial=1, worker="w")["released"]
    assert not site.call("renew", trial=1, worker="w")["renewed"]
    assert site.ids(count=2, key="a", worker="w") == [0]
    assert [site.read()[key] for key in ("trials", "cost", "pending")] == [1, 2, 1]


def test_a_lease_ends_unless_it_is_renewed(site):
    assert site.ids(count=2, lease=600) == [0, 1]
    for trial, lease in ((0, 1e-6), (1, 1e-6), (1, 900)):
        assert site.call("renew", trial=trial, lease=lease)["renewed"]
    assert site.ids(count=2, worker="next") == [0, 2]
    kept, again, _ = site.read("/leases")
    assert kept["until"] == pytest.approx(time.time() + 900, abs=60) and again["worker"] == "next"
    for cost in (1, 2):  # both workers ran it, and both were billed
        site.call("tell", trial=0, score=1, cost=cost)
    assert (site.read()["trials"], site.read()["cost"]) == (1, 3)


@pytest.mark.slow
def test_many_workers_share_a_study_and_keep_its_hard_budget(site):
    site.call("stop", max_cost=10)

    def work(_):
        ran = []
        while not (asked := site.call("ask", ceiling=0.5))["done"]:
            for trial in asked["trials"]:
                ran.append(site.call("tell", trial=trial["id"], score=0.5, cost=0.5)["trial"])
        return ran

    with ThreadPoolExecutor(6) as pool:
        assert sorted(n for ran in pool.map(work, range(6)) for n in ran) == list(range(20))
    assert (site.read()["cost"], site.read()["stop_reason"]) == (10, "budget")


def test_a_pause_outlasts_tells_asks_and_a_restart(site):
    site.ids(count=2)
    site.call("release", trial=1)
    assert site.call("pause") == {"paused": True}
    assert all(site.call("tell", trial=trial, score=1)["counted"] for trial in (0, 1))
    with site.away():
        pass
    assert site.call("ask") == {"trials": [], "done": False, "stop_reason": "interrupted"}
    site.call("resume")
    assert site.ids() == [2]


def test_the_later_of_a_new_stop_and_a_saved_spec_holds(site):
    assert site.call("stop", max_trials=0, width=0.5)["width"] == 0.5
    with site.away():
        pass
    assert site.call("ask") == {"trials": [], "done": True, "stop_reason": "max_trials"}
    site.edit("= 50", "= 3")
    assert site.ids(count=9) == [0, 1, 2] and site.read("/stop")["width"] is None


@pytest.mark.slow
@pytest.mark.parametrize(("new", "cause"), [("high = 20", "high was 10"), ("hihg = 10", "hihg")])
def test_a_spoilt_spec_stops_asks_but_loses_no_outcome(site, new, cause):
    site.ids()
    site.edit("high = 10", new)
    refused = site.post("/api/studies/s/ask")
    assert refused.status_code == 409 and cause in refused.json()["error"]
    assert site.call("tell", trial=0, score=1)["counted"]
    assert cause in site.read()["spec_error"] and cause in site.get("/studies/s").text
    site.edit(new, "high = 10")
    assert site.ids() == [1]


@pytest.mark.slow
def test_a_saved_stop_shows_at_once_and_reading_it_changes_no_journal(site):
    site.edit("= 50", "= 1")
    site.call("tell", trial=site.ids(worker="w")[0], score=1)
    events = len(Journal(site.folder / "s.db").read())
    for old, new, reason in ((1, 2, None), (2, 1, "max_trials"), (1, 3, None)):
        site.edit(f"trials = {old}", f"trials = {new}")
        assert (site.read("/stop")["max_trials"], site.read()["stop_reason"]) == (new, reason)
        if new == 2:
            assert "at the limit on trials" not in site.get("/studies/s/report").text
    assert len(Journal(site.folder / "s.db").read()) == events
    with Study.open(site.folder / "s.db", write=True):
        assert site.read("/stop")["max_trials"] == 1  # the run's own
    assert site.call("pause")["paused"] and site.read("/stop")["max_trials"] == 3


def test_a_late_score_leaves_the_errors_of_a_filter(site):
    site.ids(worker="hung")
    site.call("release", trial=0, lost=True)
    site.call("tell", trial=0, error="timeout", worker="hung")
    totals = [[site.read("/trials", outcome=each)["total"] for each in ("error", "success")]]
    site.call("tell", trial=0, score=1)
    totals += [[site.read("/trials", outcome=each)["total"] for each in ("error", "success")]]
    assert totals == [[1, 0], [0, 1]]


def test_a_failed_commit_is_refused_and_can_be_repeated(site, monkeypatch):
    site.ids()
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_save", lambda _: (_ for _ in ()).throw(OSError("disk full")))
        assert site.post("/api/studies/s/tell", json={"trial": 0, "score": 1}).status_code == 409
    assert site.call("tell", trial=0, score=1)["counted"]
    assert Study.open(site.folder / "s.db").result().trials == 1


def test_another_process_s_study_is_followed_and_left_alone(site):
    with Study([SIZE], journal=site.folder / "own.db") as study:
        for told in (1, 2):
            study.tell(study.ask(), True)
            assert site.read(name="own")["trials"] == told
        trial = study.ask()
        refused = site.post("/api/studies/own/ask")
        assert refused.status_code == 409 and "another process" in refused.text
        assert "Another process runs it" in site.get("/studies/own/trials").text
    assert "has gone" in site.get("/studies/own/trials").text
    assert site.ids(name="own") == [trial.id]


def test_a_damaged_or_replaced_journal_touches_no_other(site):
    site.call("tell", trial=site.ids()[0], score=1)
    (site.folder / "bad.db").write_bytes((site.folder / "s.db").read_bytes()[:5000])
    (site.folder / "pyproject.toml").write_text('[project]\nname = "x"')
    good, bad = site.get("/api/studies").json()["studies"]
    assert (good["name"], good["trials"], bad["name"]) == ("s", 1, "bad")
    assert "damaged" in bad["error"] and site.post("/api/studies/bad/ask").status_code == 409
    for file in site.folder.glob("s.db*"):
        file.unlink()
    assert site.read()["trials"] == 0 and site.ids() == [0]


@pytest.mark.parametrize("spoilt", ["[[[", ""])
def test_a_spoilt_spec_keeps_the_journal_that_it_named(site, spoilt):
    (site.folder / "runs").mkdir()
    site.edit("[[axes]]", 'journal = "runs/own.db"\n[[axes]]')
    site.ids(count=2)
    (site.folder / "s.toml").write_text(spoilt)
    assert site.post("/api/studies/s/ask").status_code == 409
    assert site.call("tell", trial=0, score=1, cost=3)["counted"]
    assert Study.open(site.folder / "runs" / "own.db").result().cost == 3


def test_a_tell_is_to_be_repeated_while_a_spoilt_spec_hides_its_journal(site):
    site.edit("[[axes]]", "[[[")
    assert site.post("/api/studies/s/tell", json={"trial": 0, "score": 1}).status_code == 409


@pytest.mark.parametrize(
    "table, name, text",
    [
        ('[score]\nitems = "late.csv"', "late.csv", "task_id\na\nb\n"),
        (
            '[[axes]]\nname = "x"\nlow = 0\nhigh = 1\n'
            '[subject]\nkind = "python"\nfunction = "late.py:f"',
            "late.py",
            "def f(trial):\n    return True\n",
        ),
    ],
)
def test_a_study_opens_once_a_file_that_its_spec_names_is_there(
    site, monkeypatch, table, name, text
):
    monkeypatch.setattr("adaptive.server.source._RETRY_SECONDS", 0)
    (site.folder / "s.toml").write_text(f"{table}\n[stop]\nmax_trials = 5\n")
    assert name in site.get("/api/studies/s").json()["error"]
    (site.folder / name).write_text(text)
    assert site.read()["trials"] == 0


def test_a_body_that_is_not_utf_8_is_refused_with_the_place(site):
    refused = site.post("/api/studies/s/tell", content=b'{"reply": "\xe9"}')
    assert refused.status_code == 400 and "0xe9 in position 11" in refused.json()["error"]


def test_each_subject_of_a_spec_is_a_study(site):
    subjects = "".join(
        f'[[subjects]]\nkind = "simulated"\nthreshold = 4\nname = "{n}"\n' for n in "AB"
    )
    site.edit("[stop]", f"{subjects}[stop]")
    site.call("tell", "s.b", trial=site.ids(name="s.b")[0], score=1)
    assert [(each["name"], each["trials"]) for each in site.read()["subjects"]] == [
        ("A", 0),
        ("B", 1),
    ]
    assert "s.a, s.b" in site.post("/api/studies/s/ask").json()["error"]
    assert site.get("/studies/s").headers["location"] == "/compare?study=s.a&study=s.b"


def test_trials_are_filtered_and_paged(site):
    pool = Pool(items=[Item(f"i{n}", {"size": n}, family="ab"[n % 2]) for n in range(8)])
    outcomes = [Outcome(score=s, cost=c) for s, c in ((1, 1), (0, 2), (0.5, 3), (0, None))]
    outcomes += [Outcome(error="No DISK", flag="timeout"), Outcome(score=1, reply="Needle")]
    with Study([SIZE], pool=pool, journal=site.folder / "p.db") as study, study.batch():
        for n, outcome in enumerate(outcomes):
            study.add({"size": n}, outcome, item=f"i{n}")

    def picked(**query):
        return [row["trial"] for row in site.read("/trials", "p", **query)["trials"]]

    assert picked(outcome="failure") == [1, 3] and picked(outcome="partial") == [2]
    assert picked(error="disk") == picked(flag="timeout") == picked(outcome="error") == [4]
    assert picked(family="b", low=2, high="") == [3, 5] and picked(text="needle") == [5]
    assert picked(by="cost", low=2) == [1, 2]
    page = site.read("/trials", "p", offset=2, limit=3)
    assert ([row["trial"] for row in page["trials"]], page["total"], page["next"]) == (
        [2, 3, 4],
        6,
        5,
    )
    site.call("tell", "p", trial=site.ids(name="p")[0], score=0)
    assert picked(outcome="failure") == [1, 3, 6]


def test_a_bad_body_names_its_field_and_changes_nothing(site):
    site.ids()
    before = len(Journal(site.folder / "s.db").read())
    for route, body, named in [
        ("ask", '{"count": 0}', "count"),
        ("ask", '{"count": 1001}', "count"),
        ("ask", '{"lease": NaN}', "lease"),
        ("ask", '{"spec": "x.toml"}', "spec"),
        ("ask", '{"worker": "\\ud800"}', "worker"),
        ("ask", "[]", "body"),
        ("ask", '{"cuont": null}', "cuont"),
        ("tell", '{"trial": 0, "score": 2}', "score"),
        ("tell", '{"trial": 0, "score": 1, "cost": -1}', "cost"),
        ("tell", '{"trial": true, "score": 1}', "trial"),
        ("tell", '{"trial": 99, "score": 1}', "trial 99"),
        ("tell", '{"trial": 0}', "score"),
        ("tell", '{"trial": 0,', "not JSON"),
        ("tell", "[" * 100_000, "body"),
        ("tell", b"\xff\xfe\xfd", "body"),
        ("renew", "", "trial"),
        ("renew", '{"trial": null}', "trial"),
        ("stop", '{"width": 0}', "width"),
        ("stop", '{"max_trials": null}', "never stop"),
    ]:
        response = site.post(f"/api/studies/s/{route}", content=body)
        assert response.status_code in (400, 422) and named in response.json()["error"], body[:50]
    assert "idempotency-key" in site.post("/api/studies/s/ask", headers=LONG_KEY).json()["error"]
    assert len(Journal(site.folder / "s.db").read()) == before


def test_null_means_the_default_and_removes_any_limit_but_the_last(site):
    assert site.ids(count=None, lease=None, ceiling=None, worker=None) == [0]
    assert site.call("renew", trial=0, lease=None)["renewed"]
    assert site.call("release", trial=0, lost=None)["released"]
    assert site.call("stop", max_trials=None, width=2)["max_trials"] is None
    pool = Pool(items=[Item("i", {"size": 1})], max_uses=1)  # it ends by itself
    Study([SIZE], Stop(max_trials=1), pool=pool, journal=site.folder / "p.db").close()
    assert site.call("stop", "p", max_trials=None)["max_trials"] is None


def test_the_openapi_document_has_every_route_of_the_api(site):
    document = site.get("/openapi.json").json()
    routes = {path.rpartition("/")[2] for path in document["paths"]}
    assert {"studies", "{name}", "ask", "tell", "renew", "release", "trials", "stop"} <= routes
    assert {"trial", "score", "cost"} <= document["components"]["schemas"]["Tell"][
        "properties"
    ].keys()
    assert document["security"] == [{"token": []}]


def test_a_tell_s_key_tells_a_repeat_from_a_second_run_with_the_same_outcome(site):
    for _ in range(3):
        assert site.ids() == [0]
        site.call("release", trial=0, lost=True)
    for key in ("first", "first", "second", "second"):
        site.call("tell", trial=0, score=1, cost=2, key=key)
    assert site.read()["cost"] == 4
