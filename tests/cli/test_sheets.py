"""Judged replies, the sheet on which a few are labelled, and the answer."""

import csv
import json
from pathlib import Path
from random import Random

import pytest

from adaptive import Axis, Identity, Outcome, Stop, Study, score_study

AWKWARD = [
    "=1+1",
    "+49 30",
    "-5",
    "@SUM(A1)",
    " =HYPERLINK(1)",
    "007",
    "1e5",
    'two\nlines, "quoted"; and\r\nmore\n\n',
    "id,label,item,prompt,reply,a,b,c,d,e,f\nrow-1,1\n" * 40,
    "naïve 日本語 🙂 \x00",
    "long " * 9000 + "end",
    "",
]


def save(path, rows, *, encoding="utf-8", **dialect):
    with Path(path).open("w", newline="", encoding=encoding, errors="replace") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def load(path="sheet.csv"):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def truth(row):
    return int(row["item"].strip("'")) % 3 > 0


def replies(size=60):
    """The judge passes every right reply, and half of the wrong ones."""
    texts = AWKWARD + [f"reply {n}" for n in range(len(AWKWARD), size)]
    return [
        {"id": f"{n:03}", "question": f"question {n}", "reply": text, "verdict": int(n % 6 > 0)}
        for n, text in enumerate(texts)
    ]


def labelled(rows, yes="1", no="0"):
    return [row | {"label": yes if truth(row) else no} for row in rows]


def told(journal="labels.db"):
    return {trial.item.id: outcome.score for trial, outcome, _ in Study.open(journal).records}


@pytest.fixture
def sheet(cli):
    """Starts labels.db, and gives the rows of its first sheet."""

    def start(count=60, name="sheet.csv"):
        Path("replies.json").write_text(json.dumps(replies()))
        assert cli("judge", "replies.json", "--labels", "labels.db").code == 0
        assert cli("ask", "labels.db", "--sheet", name, "--count", count).code == 0
        return load(name) if name.endswith(".csv") else None

    return start


def tell(cli, rows, *flags, **how):
    save("sheet.csv", rows, **how)
    return cli("tell", "labels.db", "--sheet", "sheet.csv", "--json", *flags)


def test_labels_of_every_reply_give_the_exact_rates(cli, sheet):
    assert tell(cli, labelled(sheet())).json == {"told": 60, "differ": 0, "pending": 0}
    found = cli("judge", "labels.db", "--json").json
    judge = found["summary"]["judge"]
    assert (found["low"], found["high"], judge["rate"]) == pytest.approx((2 / 3, 2 / 3, 5 / 6))
    assert list(judge["false_pass"].values()) == pytest.approx([0.5] * 3, abs=1e-4)
    assert list(judge["false_fail"].values()) == pytest.approx([0] * 3, abs=1e-4)
    assert cli("ask", "labels.db", "--sheet", "next.csv").code == 6
    assert not Path("next.csv").exists()


def test_a_sheet_has_the_whole_texts_as_text_and_no_verdict(sheet):
    rows = sheet()
    assert list(rows[0]) == ["id", "label", "item", "prompt", "reply", "reply 2", "reply 3"]
    assert [row["id"] for row in rows[:10]] == sorted(row["id"] for row in rows[:10])
    shown = {row["prompt"]: row["reply"] + row["reply 2"] + row["reply 3"] for row in rows}
    for n, text in enumerate(AWKWARD):
        assert shown[f"question {n}"] == "'" * (n < 7) + text.replace("\x00", r"\x00")
    assert all("verdict" not in trial.item.data for trial in Study.open("labels.db").pending)


def test_a_workbook_holds_no_formula_and_comes_back(cli, sheet):
    openpyxl = pytest.importorskip("openpyxl")
    sheet(name="sheet.xlsx")
    assert cli("ask", "labels.db", "--sheet", "sheet.xlsx").code == 0  # it is still blank
    book = openpyxl.load_workbook("sheet.xlsx")
    rows = list(book.active.iter_rows(min_row=2))
    assert {row[4].value for row in rows if row[4].data_type == "s"} >= set(AWKWARD[:7])
    for row in rows:
        row[1].value = truth({"item": row[2].value})
    book.save("sheet.xlsx")
    assert cli("ask", "labels.db", "--sheet", "sheet.xlsx").code == 1
    assert cli("tell", "labels.db", "--sheet", "sheet.xlsx").code == 0
    assert told() == {f"{n:03}": n % 3 > 0 for n in range(60)}


@pytest.mark.parametrize(
    ("words", "how"),
    [
        (("TRUE", "FALSE"), {"encoding": "utf-8-sig", "delimiter": ";"}),
        (("Yes ", "no"), {"encoding": "cp1252"}),
        (("1,0", "0,0"), {"encoding": "cp1252", "delimiter": ";"}),
        (("y", "n"), {"encoding": "utf-16", "delimiter": "\t"}),
    ],
)
def test_a_sheet_is_read_as_a_spreadsheet_saves_it(cli, sheet, words, how):
    rows = sorted(labelled(sheet(), *words), key=lambda row: row["reply"], reverse=True)
    for row in rows:
        row["item"], row["notes"] = int(row["item"].strip("'")), "seen; twice"
        row["reply"] = {"'007": "7", "'1e5": "1.00E+05"}.get(row["reply"], row["reply"])
    assert tell(cli, rows, **how).json["told"] == 60
    assert told() == {f"{n:03}": n % 3 > 0 for n in range(60)}


def test_a_reply_is_never_taken_for_the_header(cli, sheet):
    rows = sorted(labelled(sheet()), key=lambda row: not row["reply"].startswith("id,"))
    assert tell(cli, [rows[-1], *rows[:-1]]).json["told"] == 60


def test_skipped_rows_stay_open_and_widen_the_interval(cli, sheet):
    rows = [row | {"label": "1" if truth(row) else ""} for row in sheet()]
    assert tell(cli, rows).json == {"told": 40, "differ": 0, "pending": 20}
    result = Study.open("labels.db").result()
    assert result.low <= 2 / 3 + 1e-9 and result.summary.judge.false_pass.high > 0.5
    before = Path("sheet.csv").read_bytes()
    refused = cli("ask", "labels.db", "--sheet", "sheet.csv")
    assert refused.code == 1 and "never replaced" in refused.err
    assert Path("sheet.csv").read_bytes() == before
    cli("ask", "labels.db", "--sheet", "next.csv")
    assert {row["id"] for row in load("next.csv")} == {r["id"] for r in rows if not r["label"]}


def test_the_top_of_a_sheet_is_as_good_as_a_shorter_sheet(cli, sheet):
    tell(cli, labelled(sheet(50))[:20])
    cli("judge", "replies.json", "--labels", "twin.db")
    cli("ask", "twin.db", "--sheet", "twin.csv", "--count", 20)
    save("twin.csv", labelled(load("twin.csv")))
    cli("tell", "twin.db", "--sheet", "twin.csv")
    half, whole = (Study.open(name).result() for name in ("labels.db", "twin.db"))
    assert half.width == pytest.approx(whole.width, abs=0.02)


def test_a_label_counts_once_and_changes_only_on_request(cli, sheet):
    rows = labelled(sheet(10))
    tell(cli, rows, "--cost", 2)
    first = told()
    assert tell(cli, rows, "--cost", 2).json == {"told": 0, "differ": 0, "pending": 0}
    rows[0]["label"], item = str(1 - truth(rows[0])), rows[0]["item"].strip("'")
    assert tell(cli, rows).json["differ"] == 1 and told() == first
    assert tell(cli, rows, "--relabel").code == 0
    assert told() == first | {item: 1 - first[item]}
    assert Study.open("labels.db").result().cost == 20


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows[3].update(id=""), "not one of this study's"),
        (lambda rows: rows[3].update(label="maybe"), "'maybe'"),
        (lambda rows: rows.append(rows[0] | {"label": "0.5"}), "another label above"),
        (
            lambda rows: [r.update(id=o["id"]) for r, o in zip(rows, [*map(dict, rows[::-1])])],  # noqa: B905
            "only some columns were sorted",
        ),
    ],
)
def test_a_label_that_cannot_be_placed_stops_the_whole_sheet(cli, sheet, spoil, cause):
    spoil(rows := labelled(sheet(10)))
    assert cause in tell(cli, rows).json["error"] and not told()


def test_the_sheet_of_a_twin_study_is_refused(cli, sheet):
    rows = labelled(sheet(10))
    cli("judge", "replies.json", "--labels", "twin.db")
    cli("ask", "twin.db", "--sheet", "twin.csv", "--count", 10)
    save("sheet.csv", rows)
    assert "another study's sheet" in cli("tell", "twin.db", "--sheet", "sheet.csv").err


def test_a_spec_s_sheet_shows_no_predictor(cli):
    save(
        "items.csv", [{"id": n, "output": "yes", "reply": "no", "answer": n % 2} for n in range(9)]
    )
    Path("s.toml").write_text('[score]\nitems = "items.csv"\njudge = "answer"\n')
    assert cli("ask", "s.toml", "--sheet", "sheet.csv").code == 0
    assert list(load()[0]) == ["id", "label", "item", "reply"]


def test_each_task_counts_once_and_models_are_not_pooled(cli):
    rows = [{"model": "a", "task_id": t, "score": int(t == "x")} for t in "xxxy"]
    save("runs.csv", [*rows, rows[0] | {"model": "b"}])
    assert "--where model=a" in cli("judge", "runs.csv", "--labels", "l.db").err
    found = cli("judge", "runs.csv", "--labels", "l.db", "--where", "model=a", "--json").json
    assert found["summary"]["judge"]["rate"] == pytest.approx(0.5)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["eval", "json"])
def test_an_inspect_log_gives_every_epoch_s_whole_texts(cli, form):
    inspect = pytest.importorskip("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes

    asked, said = "word " * 1000, iter(range(100))

    def answer(*_):
        output = ModelOutput.from_content("mockllm/model", f"{asked}<{next(said)}>")
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    samples = [Sample(f"{asked}{id}", target="<1>", id=id) for id in ("007", "1e5")]
    (log,) = inspect.eval(
        inspect.Task(samples, scorer=includes(), epochs=2),
        model=get_model("mockllm/model", custom_outputs=answer),
        log_format=form,
        display="none",
        ctl_server=False,
    )
    found = cli("judge", log.location, "--labels", "labels.db", "--json").json
    assert found["summary"]["judge"]["rate"] == 0.25
    cli("ask", "labels.db", "--sheet", "sheet.csv")
    shown = {r["item"].strip("'"): (r["prompt"], r["reference"], r["reply"]) for r in load()}
    assert shown == {
        f"{s.id}#{s.epoch}": (s.input, "<1>", s.output.completion) for s in log.samples
    }


def test_a_reply_with_no_verdict_stays_and_a_run_with_no_reply_goes(cli):
    Path("runs.csv").write_text("id,reply,score,error\na,x,1,\nb,y,,judge crashed\nc,,,crashed\n")
    ran = cli("judge", "runs.csv", "--labels", "labels.db", "--json")
    assert (ran.json["summary"]["items"], ran.json["summary"]["judge"]["verdicts"]) == (2, 1)


def test_the_rows_that_a_study_chose_are_drawn_evenly(cli):
    save("log.csv", [{"id": n, "score": n % 2, "chosen_by": "score"} for n in range(9)])
    assert "is not its answer" in cli("judge", "log.csv", "--labels", "labels.db").out
    assert not Study.open("labels.db").design.aim.predictors


def judged_study(make, right):
    """A judge passes 40% of the wrong replies, each of which says what it is."""
    rng = Random(0)
    with make(journal="judged.db", identity=Identity(scorer={"judge": {"model": "j"}})) as study:
        while trial := study.ask():
            good = rng.random() < right(trial)
            score = good or rng.random() < 0.4
            study.tell(trial, Outcome(score=score, prompt=f"q{trial.id}", reply=str(good)))


def corrected(cli, skipped=0):
    cli("judge", "judged.db", "--labels", "labels.db")
    cli("ask", "labels.db", "--sheet", "sheet.csv", "--count", 150)
    rows = [row | {"label": row["reply"] * (n >= skipped)} for n, row in enumerate(load())]
    tell(cli, rows)
    return cli("judge", "labels.db", "--study", "judged.db", "--json").json


@pytest.mark.slow
def test_a_score_is_corrected_by_labels_of_its_own_replies(cli):
    items = [{"task_id": n} for n in range(400)]
    judged_study(
        lambda **rest: score_study(items, stop=Stop(max_trials=250), **rest), lambda _: 0.3
    )
    skipping, found = corrected(cli, skipped=15), corrected(cli)
    assert found["judged"]["low"] > 0.45 > found["corrected"]["high"] > 0.3
    assert found["corrected"]["low"] < 0.3 and found["judge"] == {"model": "j"}
    assert "open_rows" in [check["name"] for check in skipping["checks"]]
    for trial in Study.open("labels.db").records:  # a simple random sample
        assert trial.trial.private["draw_chance"] == pytest.approx(1 / (250 - trial.trial.id))


@pytest.mark.slow
def test_each_label_counts_by_its_reply_s_part_of_the_score(cli):
    """The judge passes all. It errs on the 10 replies that are half of the index, and no other."""
    items = [{"task_id": n, "set": "small" if n < 10 else "large"} for n in range(60)]
    for name, flipped in (("judged.db", None), ("other.db", 59)):
        with score_study(items, journal=name, by="set") as study:
            while trial := study.ask():
                n = int(trial.item.id)
                study.tell(trial, Outcome(score=n != flipped, reply=str(n >= 10)))
    found = corrected(cli)
    assert found["corrected"]["value"] == pytest.approx(0.5)
    assert "other_replies" not in [check["name"] for check in found["checks"]]
    assert "not of this study's" in cli("judge", "labels.db", "--study", "other.db").out


@pytest.mark.slow
def test_a_threshold_is_corrected_in_the_same_way(cli):
    axes, stop = [Axis(name="x", low=0, high=20)], Stop(max_trials=200)
    judged_study(
        lambda **rest: Study(axes, stop, level=0.7, **rest),
        lambda trial: 1 / (1 + 2.7 ** (trial.context["x"] - 10)),
    )
    found = corrected(cli)
    assert (found["corrected"]["low"] or 0) < 9.15 < found["corrected"]["high"]
    assert found["corrected"]["value"] < found["judged"]["value"]


def test_labels_that_followed_the_verdicts_are_no_reference_set(cli, sheet):
    tell(cli, labelled(sheet(20)))
    assert "no reference set" in cli("judge", "labels.db", "--study", "labels.db").err
