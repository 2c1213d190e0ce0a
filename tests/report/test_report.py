import os
import pickle
import shutil
import xml.etree.ElementTree as ET

import pytest

import fairseq_t2t
from fairseq_t2t.cli import main
from tests.toy import read_csv, write_csv

MARKUP = "</script><img src=x onerror=alert(1)> 😀 __DATA__"


def test_each_word_says_whether_it_was_copied_and_from_where(demo):
    record = {"name": "Zyxwell Oduya", "eatType": "pub", "wifi": "free", "near": "Zyxwell Park"}
    (result,) = fairseq_t2t.load(demo.path).generate([record])
    assert "".join(word.text for word in result.words) == result.text.replace(" ", "")
    assert all(result.text[slice(*word.span)] == word.text for word in result.words)
    origins = [(word.text, word.source.field, word.source.span) for word in result.words if word.copied]
    assert {("Zyxwell", "name", (0, 7)), ("Oduya", "name", (8, 13)), ("Zyxwell", "near", (0, 7))} <= set(origins)
    assert not next(word for word in result.words if word.text == ".").copied
    for word in result.words:
        assert 0 < word.probability <= 1
        assert sum(word.attention) == pytest.approx(1, abs=1e-3)
        assert len(word.attention) == len(result.sources) == 5
    assert pickle.loads(pickle.dumps(result)).words == result.words


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH, or its path in CHROMIUM")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


def test_the_report_works_in_a_browser(demo, browser, tmp_path):
    rows = [{"name": f"Zyxwell {i}", "eatType": "pub"} for i in range(998)]
    rows += [{"name": "Much " * 30, "eatType": "pub"}, {"name": MARKUP, "eatType": "pub"}]
    data, report = write_csv(tmp_path / "rows.csv", rows), tmp_path / "report.html"
    assert (
        main(["explain", str(demo.path), str(data), "--output", str(report), "--beam", "1", "--max-len-b", "12"]) == 0
    )

    page, events = browser.new_page(), []
    for kind in ("pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url == report.as_uri() or events.append(request))
    page.goto(report.as_uri())
    page.locator("article").nth(999).wait_for(state="attached")

    classes = page.eval_on_selector_all("article", "nodes => nodes.map(node => node.className)")
    assert classes == sorted(classes, reverse=True) != sorted(classes)
    assert "name (missing)" in page.locator("article.failed", has_text="row 1000").text_content()
    assert MARKUP in page.locator("article", has_text="row 1001").locator("dl").text_content()
    assert page.locator("img").count() == 0

    article = page.locator("article", has=page.get_by_role("heading", name="row 9", exact=True))
    article.locator(".copied", has_text="Zyxwell").hover()
    assert article.locator("dd .lit").inner_text() == "Zyxwell"
    article.locator(".copied", has_text="Zyxwell").focus()
    page.keyboard.press("Tab")
    assert article.locator("dd .lit").inner_text() == "7"
    assert "from name: 7" in article.locator(".about").inner_text()

    article.locator("summary").click()
    with page.expect_download() as download:
        article.get_by_text("Save as SVG").click()
    assert "name: Zyxwell" in ET.parse(download.value.path()).getroot().itertext()
    assert events == []


def test_a_report_never_overwrites_its_input(demo, tmp_path, capsys):
    data = write_csv(tmp_path / "rows.csv", [{"name": "A"}])
    assert main(["explain", str(demo.path), str(data), "--output", str(data)]) == 1
    assert "overwrite" in capsys.readouterr().err
    assert read_csv(data) == [{"name": "A"}]
