"""An output replaces only our own earlier output of its format, unless it is forced."""

from io import BytesIO

import pytest

from adaptive import Axis, InputError, Study
from adaptive.report.export import trial_rows, write_export
from adaptive.report.output import PAGE, PNG, Output
from adaptive.report.page import write_page
from adaptive.report.plotting import new_plot, png
from adaptive.report.view import View


def rows(*axes):
    studies = {name: Study([Axis(name=name, low=0, high=1)]) for name in axes}
    for study in studies.values():
        study.tell(study.ask(), True)
    return trial_rows(studies)


WRITERS = {
    "html": lambda path: write_page(path, View(title="t")),
    "png": lambda path: Output(path, PNG).write(png(new_plot(size=(1, 1))[0])),
    **dict.fromkeys(
        ["csv", "jsonl", "xlsx", "parquet"], lambda path: write_export(path, rows("x", "y"))
    ),
}
OTHERS = [
    b"def act(trial): ...\n",
    b"<!doctype html>\n<p>Made by adaptive</p>",
    b"subject,trial,score\nme,1,0\n",
    b'{"subject": "me", "trial": 1}\n',
    b"\xff\xfe\0\0",
]


@pytest.mark.parametrize("suffix", WRITERS)
def test_only_an_earlier_output_of_the_same_format_is_replaced(tmp_path, suffix):
    path, write = tmp_path / f"out.{suffix}", WRITERS[suffix]
    path.touch()  # as mktemp leaves it
    write(write(path))
    other = "csv" if suffix == "html" else "html"
    for content in [*OTHERS, WRITERS[other](tmp_path / f"other.{other}").read_bytes()]:
        path.write_bytes(content)
        with pytest.raises(InputError, match="give --force"):
            write(path)
        assert path.read_bytes() == content


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet"])
def test_an_export_that_the_user_has_labelled_is_kept(tmp_path, suffix):
    path = write_export(tmp_path / f"t.{suffix}", [])
    write_export(path, [row | {"truth": 1} for row in rows("x")])
    with pytest.raises(InputError, match="not an export"):
        write_export(path, rows("x"))
    write_export(path, rows("x"), force=True)
    write_export(path, rows("x"))


def test_the_first_releases_plot_is_ours_and_a_users_of_its_size_is_not(tmp_path):
    plot, path = new_plot(size=(9.6, 3.6))[0], tmp_path / "p.png"
    for metadata, ours in [({"Software": None}, True), ({}, False)]:
        plot.savefig(image := BytesIO(), dpi=160, metadata=metadata)
        path.write_bytes(image.getvalue())
        assert PNG.recognises(path) == ours


def test_force_replaces_any_file_but_a_journal_or_an_input(tmp_path):
    Study([Axis(name="x", low=0, high=1)], journal=tmp_path / "run.db").close()
    (table := tmp_path / "t.csv").write_text("data")
    (tmp_path / "link.html").symlink_to("run.db")
    (tmp_path / "hard.html").hardlink_to(table)
    for name in ("run.db", "run.db-wal", "link.html", "t.csv", "hard.html", "."):
        with pytest.raises(InputError, match="cannot write"):
            Output(tmp_path / name, PAGE, [table], force=True)
    assert table.read_text() == "data" and Study.open(tmp_path / "run.db").design.axes
    assert "<footer>" in WRITERS["html"](Output(table, PAGE, force=True)).read_text()


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = Output(tmp_path / "r.html", PAGE)
    output.path.write_text("mine")
    with pytest.raises(InputError, match="it exists"):
        output.write(b"page")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (page := tmp_path / "r.html").write_text("old")
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    with pytest.raises(InputError, match="No space"):
        Output(page, PAGE, force=True).write(b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
