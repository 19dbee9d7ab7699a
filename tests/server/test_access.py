import pytest

from adaptive import Axis, Study
from adaptive.core.limits import MAX_REPLY_BYTES, MAX_REQUEST_BYTES
from adaptive.server import api, pages


def routes(method):
    for route in (*api.router.routes, *pages.router.routes):
        if method in route.methods:
            yield route.path.format(name="s", form="csv", number=0)


@pytest.mark.slow
def test_every_route_needs_a_token_and_a_read_only_one_changes_nothing(site):
    every = [
        *(("GET", p) for p in (*routes("GET"), "/openapi.json")),
        *(("POST", p) for p in routes("POST")),
    ]
    assert len(every) > 15
    for token in ("", "Bearer wrong", f"Basic {site.tokens.write}"):
        site.headers["Authorization"] = token
        assert {site.request(*each).status_code for each in every} == {401}
    assert "lab" not in site.get("/").text.partition("<body>")[2].replace("label", "")
    site.headers["Authorization"] = f"Bearer {site.tokens.read}"
    assert {site.post(path).status_code for path in routes("POST")} == {403}
    page = site.get("/studies/s").raise_for_status().text
    assert 'method="post"' not in page and site.tokens.write not in page
    assert [file.name for file in site.folder.iterdir()] == ["s.toml"]


def test_a_link_gives_a_cookie_that_other_sites_cannot_use(site):
    del site.headers["Authorization"]
    assert site.post("/", data={"token": "wrong"}).status_code == 401
    form = {"token": site.tokens.write}
    assert {site.get(path, params=form).status_code for path in ("/", "/api/studies")} == {401}
    assert site.post("/", data=form, headers={"Origin": "https://other.test"}).status_code == 403
    entered = site.post("/studies/s?a=b", data=form)
    cookie = entered.headers["set-cookie"]
    assert entered.headers["location"] == "/studies/s?a=b"
    assert "HttpOnly" in cookie and site.tokens.write not in cookie
    for foreign in (
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{site.port + 1}"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        refused = site.post("/api/studies/s/ask", headers=foreign)
        assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers
    assert site.post("/api/studies/s/ask", headers={"Origin": site.url}).status_code == 200
    away = site.post(f"{site.url}//other.test/", data=form)
    assert away.headers["location"] == "/other.test/"


def test_no_name_leads_out_of_the_folder(site):
    outside = site.folder.parent / "secret.db"
    Study([Axis(name="x", low=0, high=1)], journal=outside).close()
    (site.folder / "link.db").symlink_to(outside)
    for name in (
        "..%2Fsecret",
        "%2E%2E%2Fsecret.db",
        str(outside).replace("/", "%2F"),
        "link",
        "%00",
    ):
        assert site.get(f"/api/studies/{name}").status_code == 404
        assert site.post(f"/api/studies/{name}/ask").status_code == 404
    assert site.get("/compare", params={"study": "../secret"}).status_code == 404


def test_a_large_body_is_refused_whether_or_not_it_says_its_size(site):
    site.ids()
    assert (
        site.post("/api/studies/s/ask", content=b" " * (MAX_REQUEST_BYTES + 1)).status_code == 413
    )
    chunks = (b" " * 2**20 for _ in range(MAX_REPLY_BYTES // 2**20 + 1))
    assert site.post("/api/studies/s/tell", content=chunks).status_code == 413
    assert site.call("tell", trial=0, score=1, reply="x " * MAX_REQUEST_BYTES)["counted"]


def test_the_token_never_reaches_the_journal(site):
    site.ids(worker=f"w {site.tokens.write}", key=site.tokens.write)
    site.call("tell", trial=0, error=f"curl said {site.tokens.write} {site.tokens.read}")
    stored = (site.folder / "s.db").read_bytes().decode(errors="replace")
    assert "curl said" in stored
    assert site.tokens.write not in stored and site.tokens.read not in stored
