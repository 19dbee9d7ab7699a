"""The validity report in a real browser."""

from importlib.resources import files

import pytest

from adaptive import Axis, Identity, Outcome, Study
from adaptive.report.study import write_report
from adaptive.validity import build_argument, split_variance

MARKUP = '<script>document.title="ran"</script><img src="missing.png"><b id="injected">&amp;</b>'
STEPS = ["1. Scoring", "2. Generalization", "3. Extrapolation", "4. Decision"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    identity = Identity(subject={"model": MARKUP}, prompt={"template": "x" * 300})
    study = Study([Axis(name="digits", low=1, high=8)], identity=identity)
    for n in range(24):
        study.add({"digits": 1 + n % 8}, Outcome(score=n % 8 < 3, reply=MARKUP))
    recording = str(files("adaptive.subjects") / "recordings" / "addition_360m.csv")
    evidence = [split_variance(recording, facets=["item", "prompt_variant"])]
    (folder / "weights").write_bytes(b"0")
    argument = build_argument(study, evidence=evidence, weights=folder / "weights")
    return write_report(folder / "report.html", study, argument=argument)


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_fits_asks_for_nothing_and_shows_markup_as_text(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))  # what the policy blocked
    page.goto(report.as_uri())
    assert (
        page.locator("dl").bounding_box()["y"] < 800
        and not page.locator("table").first.is_visible()
    )
    for summary in page.locator("main > details > summary").all():
        summary.click()

    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert not complaints
    assert page.locator("script, #injected").count() == 0
    assert page.get_by_role("cell", name=MARKUP, exact=True).count() == 26  # 25 replies, 1 model
    assert MARKUP in page.locator("h1").inner_text()
    assert [text for text in page.locator("h3").all_inner_texts() if text in STEPS] == STEPS
    assert page.get_by_role("cell", name="Invariance", exact=True).is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
    assert len(drawn) >= 3 and all(drawn)
