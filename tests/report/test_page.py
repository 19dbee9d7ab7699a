import re
from base64 import b64decode
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest

from adaptive.report import plotting
from adaptive.report.charts import Chart, Line, Panel, Scale
from adaptive.report.page import as_page
from adaptive.report.text import cell
from adaptive.report.view import Fact, Figure, Note, Section, Table, View

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }}$\\frac{$'


def test_text_stays_text_in_every_block_and_plot():
    before = dict(mpl.rcParams)
    line = Line([1, 1000], [0, 1], label=MARKUP)
    chart = Chart([Panel(Scale(MARKUP, log=True), Scale("", levels=(MARKUP, "漢字")), [line])])
    blocks = [MARKUP, Table([MARKUP], [[MARKUP]], MARKUP), Figure(chart, MARKUP, MARKUP)]
    view = View(
        title=MARKUP,
        about=MARKUP,
        sentence=MARKUP,
        facts=[Fact(MARKUP, MARKUP, MARKUP)],
        warnings=[Note(MARKUP, title=MARKUP)],
        details=lambda: [Section(MARKUP, blocks)],
    )
    html = as_page(view)

    assert "<script" not in html and html.count("&lt;script&gt;alert(1)") == 16
    assert html.count("{{ 7 * 7 }}") == 16
    assert "default-src 'none'" in html
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', html))
    image = ElementTree.fromstring(b64decode(re.search(r"base64,([^\"]*)", html)[1]))
    assert {MARKUP, "漢字", "100"} <= set(image.itertext())
    assert dict(mpl.rcParams) == before


@pytest.mark.slow
def test_named_figures_and_tables_can_be_saved():
    plot, ax = plotting.new_plot(size=(2, 1))
    ax.set_title("bell\x07")
    table = Table(["agent", "p50"], [["=a|<b>", 1.5]], name="rows")
    html = as_page(View(figure=Figure(plot, "", name="plot"), tables=[table]))
    links = re.findall(r'download="([^"]*)" href="data:[^,]*,([^"]*)', html)
    saved = {name: b64decode(content) for name, content in links}
    assert "bell\ufffd" in ElementTree.fromstring(saved["plot.svg"]).itertext()
    assert saved["plot.pdf"].startswith(b"%PDF") and b"/Subtype /Image" not in saved["plot.pdf"]
    assert saved["rows.csv"].decode("utf-8-sig") == '"agent","p50"\r\n"\'=a|<b>",1.5\r\n'
    assert saved["rows.md"] == b"| agent | p50 |\n| --- | ---: |\n| =a\\|\\<b\\> | 1.5 |\n"


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, "–"), (True, "yes"), (np.int64(1200), "1,200"), (0.123456, "0.123"), ("007", "007")],
)
def test_cells(value, text):
    assert cell(value) == text
