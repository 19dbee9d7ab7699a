"""The jobs of the live pages, in a real browser."""

import re

import pytest

from adaptive import Axis, Outcome, Stop, Study, score_study, selection_study
from tests.report.test_browser import MARKUP

SIZE = Axis(name="size", low=0, high=10)
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
# The page's waits between updates are cut to 0.1 s.
HURRY = "{ const set = setTimeout; setTimeout = (f, ms) => set(f, ms < 1000 ? 100 : ms) }"


@pytest.fixture
def page(browser, site):
    """Afterwards, the page must have asked no other host and broken no rule of its policy."""
    opened = browser.new_page(viewport={"width": 375, "height": 800}, color_scheme="dark")
    opened.add_init_script(HURRY)
    requests, faults = [], []
    opened.on("request", lambda request: requests.append(request.url))
    opened.on("pageerror", faults.append)
    opened.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
    yield opened
    assert opened.evaluate("document.documentElement.scrollWidth") <= 375
    opened.close()
    assert not faults and all(url.startswith((site.url, "data:")) for url in requests)


@pytest.mark.slow
def test_a_study_is_watched_and_steered_by_keyboard(site, page):
    def press(name):
        page.get_by_role("button", name=name).first.press("Enter")

    page.goto(f"{site.url}/studies/s")
    page.get_by_label("Token").fill(site.tokens.write)
    press("Sign in")
    expect(page.locator("#heading")).to_contain_text("Not started")
    assert page.url == f"{site.url}/studies/s"

    page.get_by_label("Budget").fill("12")  # half-typed, while the page changes around it
    site.ids(count=4, worker=MARKUP)
    for trial in (0, 1):
        site.call("tell", trial=trial, score=trial, cost=1, reply=MARKUP)
    expect(page.locator("#sentence")).to_have_text(site.read()["answer"])
    expect(page.locator("#lease-2")).to_contain_text(MARKUP)
    expect(page.locator("figure img").first).not_to_have_js_property("naturalWidth", 0)
    page.keyboard.type(".5\n")
    expect(page.locator("#answer")).to_contain_text("of 12.5")
    assert (site.read("/stop")["max_cost"], site.read("/stop")["max_trials"]) == (12.5, 50)
    page.get_by_label("Width, size").fill("0")
    press("Apply")
    expect(page.get_by_role("status")).to_contain_text("Nothing was changed: width")

    press("Release")
    expect(page.locator("#lease-2")).to_have_count(0)
    press("Pause")
    expect(page.locator("#heading .pill")).to_have_text("Paused")
    assert site.ids() == []
    press("Resume")
    expect(page.locator("#heading .pill")).to_have_text("Running")
    assert site.ids(ceiling=1) == [2] and page.locator("#injected").count() == 0

    with site.away():
        expect(page.get_by_role("status")).to_contain_text("Disconnected")
    expect(page.locator("#connection")).to_be_hidden()


@pytest.mark.slow
def test_a_colleague_finds_a_study_and_then_a_failed_trial(site, page):
    site.ids(count=2)
    site.call(
        "tell",
        trial=0,
        error=MARKUP,
        data={"transcript": "https://logs.test/0", "x": "javascript:1"},
    )
    site.call("tell", trial=1, score=1)
    page.goto(f"{site.url}/#token={site.tokens.read}")
    names = page.locator("a.name")
    Study([Axis(name="x", low=0, high=1)], journal=site.folder / "new.db").close()
    expect(names).to_have_text(["new", "s"])
    page.get_by_role("link", name="Study").click()
    expect(names).to_have_text(["s", "new"])
    page.get_by_role("searchbox").fill("not started")
    expect(names).to_have_text(["new"])
    page.reload()
    expect(names).to_have_text(["new"])

    page.goto(f"{site.url}/studies/s/trials")
    page.get_by_label("Outcome").select_option("error")
    expect(page.locator("#found tbody tr")).to_have_count(1)
    assert "outcome=error" in page.url
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON lines").click()
    assert len(download.value.path().read_text().splitlines()) == 1
    page.get_by_role("link", name="#0").click()
    expect(page.locator("pre").first).to_have_text(MARKUP)
    assert [a.get_attribute("href") for a in page.locator("a[target]").all()] == [
        "https://logs.test/0"
    ]
    assert page.locator("main button").count() == page.locator("#injected").count() == 0


@pytest.mark.slow
def test_steering_touches_only_what_was_meant_and_says_what_it_did(site, page):
    status, release = page.get_by_role("status"), page.get_by_role("button", name="Release")
    site.ids(count=3, worker="hung", ceiling=1)
    page.goto(f"{site.url}/studies/s#token={site.tokens.write}")
    release.first.scroll_into_view_if_needed()
    box = release.first.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.locator("#lease-0")).to_have_count(0)
    page.mouse.click(box["x"] + 5, box["y"] + 5, click_count=2)  # on the row that has moved up
    expect(status).to_contain_text("Trial 0 will be offered again")
    assert [lease["trial"]["id"] for lease in site.read("/leases")] == [1, 2]

    site.edit("max_trials = 50", "max_trials = 50\nmax_cost = 70")
    expect(page.locator("#answer")).to_contain_text("of 70")
    expect(page.locator("#origin")).to_contain_text("come from s.toml")
    page.get_by_label("Most trials").fill("40")
    page.keyboard.press("Enter")
    expect(page.locator("#origin")).to_contain_text("replace those of s.toml")
    assert (site.read("/stop")["max_cost"], site.read("/stop")["max_trials"]) == (70, 40)

    site.call("pause")
    page.goto(f"{site.url}/studies/s/trials/1")
    page.route("**/trials/1", lambda route: route.abort())  # the page falls behind
    site.call("resume")
    page.get_by_role("button", name="Resume").press("Enter")
    expect(status).to_contain_text("Nothing was changed: the study was not paused")
    release.press("Enter")
    expect(status).to_contain_text("Trial 1 will be offered again")
    release.press("Enter")
    expect(status).to_contain_text("Nothing was changed: trial 1")
    page.unroute("**/trials/1")
    expect(page.locator("main")).to_contain_text("Waiting for a worker")

    assert site.ids(count=2, worker="second", ceiling=1) == [0, 1]
    site.call("tell", trial=1, error="timed out", worker="hung")
    site.call("tell", trial=1, score=1, worker="second")
    runs = [re.compile(r"hung\s+Error\s+timed out"), re.compile(r"second\s+Success")]
    expect(page.locator("#runs tbody tr")).to_have_text(runs)


@pytest.mark.slow
def test_ticks_outlast_a_search_and_a_sort_and_the_page_orders_a_series(site, page, no_images):
    for name, threshold in (("ckpt-final", 9), ("ckpt-200", 6), ("ckpt-100", 2)):
        with Study([SIZE], journal=site.folder / f"{name}.db") as study, study.batch():
            for n in range(66):
                study.add({"size": n % 11}, n % 11 < threshold)
    page.goto(f"{site.url}/#token={site.tokens.read}")
    page.get_by_label("Compare ckpt-final").check()
    page.get_by_label("Compare s", exact=True).check()
    page.get_by_role("searchbox").fill("00")
    expect(page.locator("a.name")).to_have_count(2)
    page.get_by_label("Compare ckpt-100").check()
    page.get_by_role("link", name="Study").click()
    expect(page.locator("a.name")).to_have_text(["ckpt-200", "ckpt-100"])
    page.get_by_label("Compare ckpt-200").check()
    page.get_by_role("button", name="As a series").click()
    expect(page.locator("#figures")).to_contain_text("'ckpt-final' has no step")
    page.get_by_label("Step of ckpt-final").fill("300")
    page.keyboard.press("Enter")
    expect(page.locator("#figures")).to_contain_text("s has no scored trial")
    page.goto(f"{page.url}&study=ckpt-400")
    expect(page.locator("#figures")).to_contain_text("ckpt-400 cannot be opened")
    expect(page.locator("#figures")).to_contain_text("2 real rises")


@pytest.mark.slow
def test_a_pause_outlasts_a_broken_ceiling_and_the_clock_stops_a_study(site, page):
    (trial,) = site.ids(ceiling=1)
    page.goto(f"{site.url}/studies/s/trials#token={site.tokens.write}")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#heading .pill")).to_have_text("Paused")
    site.call("tell", trial=trial, score=1, cost=2)
    expect(page.locator("#trial-0")).to_be_visible()
    assert page.locator("#heading .pill").inner_text() == "Paused" and site.ids(ceiling=5) == []

    (site.folder / "timed.toml").write_text(
        (site.folder / "s.toml").read_text().replace("max_trials = 50", "max_seconds = 5")
    )
    site.call("tell", "timed", trial=site.call("ask", "timed")["trials"][0]["id"], score=1)
    page.goto(site.url)
    page.get_by_role("searchbox").fill("time limit")
    expect(page.locator("a.name")).to_have_text(["timed"], timeout=30_000)
    expect(page.locator("#study-timed .state")).to_contain_text("Stopped at the time limit")


@pytest.mark.slow
def test_a_spec_that_does_not_describe_its_journal_is_flagged_everywhere(site, page, no_images):
    site.edit("[[axes]]", 'title = "Old"\n[identity.subject]\nmodel = "first"\n[[axes]]')
    site.edit("= 50", "= 1")
    site.call("tell", trial=site.ids()[0], score=1)
    page.goto(f"{site.url}/#token={site.tokens.read}")
    expect(page.locator("#study-s")).to_contain_text("Old")
    site.edit('"first"', '"second"')
    site.edit("Old", "Renamed")
    expect(page.locator("#study-s .pill")).to_have_text("Spec changed")
    expect(page.locator("main")).not_to_contain_text("Renamed")
    page.locator("a.name").click()
    site.edit("high", "hihg")
    expect(page.locator("#heading .pill")).to_have_text("Spec broken")
    page.get_by_role("link", name="Full report").click()
    expect(page.locator(".note.warning").first).to_contain_text("hihg")
    expect(page.locator("h1")).to_have_text("first, by size")
    page.get_by_role("link", name="The live page").click()
    expect(page.locator("h1")).to_have_text("first, by size")


@pytest.mark.slow
def test_text_and_numbers_are_found_as_they_are_shown(site, page):
    chat = [{"role": "user", "content": 'Say "hi"\nto me'}]
    with Study([SIZE], journal=site.folder / "f.db") as study:
        study.add({"size": 5}, Outcome(score=0.47629, cost=3189123.4, prompt=chat))
        study.add({"size": 6}, Outcome(score=1, cost=1))
    page.goto(f"{site.url}/studies/f/trials?utm_source=chat#token={site.tokens.read}")
    rows = page.locator("#found tbody tr")
    expect(rows).to_have_text([re.compile("Success"), re.compile(r"47\.6%\D*5\D*3,189,123\s")])
    for text, found in (("role", 0), ('say "hi" to', 1), ("", 2)):
        page.get_by_label("Text contains").fill(text)
        expect(rows).to_have_count(found)
    page.get_by_label("Range of").select_option("score")
    page.locator("[name=low]").fill("47.6")
    page.locator("[name=high]").fill("47.6")
    expect(rows).to_have_text([re.compile("47.6%")])


@pytest.mark.slow
def test_each_kind_has_its_own_words_and_fields_and_long_names_stay_apart(site, page, no_images):
    long, items = "checkpoint-" * 8, [{"task_id": f"q{n}"} for n in range(30)]
    gate = {"baseline": {"value": 8, "low": 7.9, "high": 8.1}, "margin": 1}
    with Study([SIZE], journal=site.folder / f"{long}a.db", **gate) as study, study.batch():
        for n in range(66):
            study.add({"size": n % 11}, n % 11 < 3)
    axes = [Axis(name="digits", low=1, high=64, scale="log"), SIZE]
    Study(axes, Stop(width=0.1), target="surface", journal=site.folder / f"{long}b.db").close()
    selection_study(items, candidates=["a", "b"], journal=site.folder / "pick.db").close()

    page.goto(f"{site.url}/?q=checkpoint#token={site.tokens.write}")
    expect(page.locator("a.name")).to_have_text([f"{long}a", f"{long}b"])
    for name in page.locator("a.name").all():
        assert name.evaluate("a => a.parentNode.scrollWidth <= a.parentNode.clientWidth")
    expect(page.locator("#list")).to_contain_text("Regression")
    page.locator("a.name").first.click()
    expect(page.locator("#answer strong")).to_have_text("Regression")
    page.goto(f"{site.url}/studies/{long}b")
    expect(page.get_by_label("Width, points")).to_have_value("10")
    expect(page.locator("#answer")).to_contain_text("target 10 points")
    page.goto(f"{site.url}/studies/pick")
    expect(page.locator("#controls label")).to_have_text(["Budget", "Most trials"])


@pytest.mark.slow
def test_a_phone_gets_the_answer_first_and_figures_of_its_own_width(site, page):
    items = [{"task_id": f"q{n}"} for n in range(300)]
    for name, score in (("step-1", 1), ("step-2", 0)):
        with score_study(items, journal=site.folder / f"{name}.db") as study, study.batch():
            for _ in range(20):
                study.tell(study.ask(), score, 1.0)

    def shown_figure():
        image = page.locator("figure img").first
        expect(image).not_to_have_js_property("naturalWidth", 0)
        assert image.evaluate("image => image.width / image.naturalWidth") > 0.75
        return image

    page.goto(f"{site.url}/compare?study=step-1&study=step-2&view=series#token={site.tokens.read}")
    expect(page.locator("#figures h2").first).to_contain_text("Regression at step-2")
    shown_figure()
    page.goto(f"{site.url}/studies/step-1/report")
    expect(shown_figure()).to_be_in_viewport()
    seen = page.locator("body").inner_text()
    assert page.locator("header").inner_text().count("300 items") == 1
    assert "Saved" in seen and seen.count("not checked") == 1


@pytest.mark.slow
def test_a_view_is_shared_through_nginx_whose_logs_get_no_token(site, browser, proxy):
    def visitor():
        context = browser.new_context(ignore_https_errors=True)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        return context.new_page()

    def copied(page):
        page.get_by_role("button", name="Copy read-only link").click()
        expect(page.locator("#share")).to_have_text("Copied")
        assert site.tokens.read not in page.content()
        return page.evaluate("navigator.clipboard.readText()")

    for trial in site.ids(count=5):
        site.call("tell", trial=trial, score=trial % 2)
    (site.folder / "new.toml").write_text((site.folder / "s.toml").read_text())
    owner, colleague = visitor(), visitor()
    owner.goto(view := f"{proxy.url}/studies/s/trials?outcome=failure")
    owner.get_by_label("Token").fill(site.tokens.write)
    owner.keyboard.press("Enter")
    expect(owner.locator("#found tbody tr")).to_have_count(3)
    link = copied(owner)
    assert link == f"{view}#token={site.tokens.read}"

    with owner.expect_event("load"):
        owner.goto(link)
    owner.get_by_role("button", name="Pause").click()
    expect(owner.locator("#heading .pill")).to_have_text("Paused")
    owner.goto(report := f"{proxy.url}/studies/new/report")
    assert copied(owner) == f"{report}#token={site.tokens.read}"

    colleague.goto(f"{view}#token=wrong")
    expect(colleague.get_by_role("alert")).to_be_visible()
    colleague.goto(link)
    expect(colleague.locator(".bar .pill")).to_have_text("Read-only")
    assert colleague.url == view
    for name in ("#0", "Next", "Next", "Previous"):
        colleague.get_by_role("link", name=name).click()
    assert colleague.url == f"{proxy.url}/studies/s/trials/2?outcome=failure"

    with site.away():
        assert owner.goto(link).status == 502
    owner.context.close()
    colleague.context.close()
    logged = proxy.log.read_text()
    assert "connect() failed" in logged and "outcome=failure" in logged
    assert site.tokens.read not in logged and site.tokens.write not in logged
