"""The report in Chromium, from the HTML file alone."""

import json
import re
import shutil
from contextlib import contextmanager

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.prediction.stage import write_predictions
from kgcpipe.reporting.report import write_report
from kgcpipe.settings.predict import PredictSettings
from tests.prediction.town import all_runs
from tests.reporting.clinic import AWKWARD, HEBREW, MARKUP, clinic, made_up_links, write_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

DATASET = clinic()
LINKS = made_up_links(DATASET, 200)
LABELS = dict(zip(DATASET.entities, DATASET.labels, strict=True))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    written = write_page(tmp_path_factory.mktemp("results"))
    return written.rename(tmp_path_factory.mktemp("sent") / "report.html")


@contextmanager
def opened(browser, path, **options):
    """Fails if the page reports an error, or asks for anything but itself."""
    with browser.new_context(offline=True, **options) as context:
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        if options.get("java_script_enabled", True):
            page.wait_for_selector("#list li")
        yield page
    assert (errors, requests) == ([], [path.as_uri()])


@pytest.fixture
def page(browser, report):
    with opened(browser, report) as page:
        yield page


def claims(page):
    return page.locator("#list .claim").all_text_contents()


def claimed(links):
    return [f"{LABELS[link['head']]} {link['relation']} {LABELS[link['tail']]}" for link in links]


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    with download.value.path().open("rb") as file:
        headings, *rows = openpyxl.load_workbook(file).active.rows
    return [{key.value: cell for key, cell in zip(headings, row, strict=True)} for row in rows]


def test_the_first_screen_is_the_verdict_without_jargon(page):
    verdict = page.locator("#verdict")
    expect(verdict).to_be_in_viewport(ratio=1)
    expect(verdict).to_contain_text("In part")
    expect(verdict).to_contain_text("60 links, 45 are in relations that are worth using")
    expect(verdict).to_contain_text("no better than counting causes (given the Disease)")
    expect(verdict).to_contain_text("Of the best 10 links about 5")
    expect(page.locator("#calibration-error")).to_have_text("13")  # of 10 at 30 and 50 at 10
    assert "MRR" not in page.inner_text("main").split("For specialists")[0]


def test_every_link_can_be_reached_in_order_with_its_judgement(page):
    page.click("#more")
    assert claims(page) == claimed(LINKS[:60])
    badges = page.locator("#list .badges")
    assert badges.nth(0).locator(".badge").all_inner_texts() == ["worth using"]
    assert badges.nth(3).locator(".badge").all_inner_texts() == [
        "given the Drug: worth using",
        "given the Disease: no better than counting",
    ]
    page.select_option("[name=scope]", "all")
    while page.is_visible("#more"):
        page.click("#more")
    assert claims(page) == claimed(LINKS)


@pytest.mark.parametrize(
    ("words", "head"),
    [("ZOE", "Zoë"), ("tylenol", "drug 9"), ("drug::00041", "drug 41"), ("</script", MARKUP)],
)
def test_search_looks_in_all_links_by_label_synonym_or_id(page, words, head):
    page.get_by_label("Search").fill(words)
    assert claims(page) == claimed(link for link in LINKS if LABELS[link["head"]] == head) != []


def test_filters_combine_and_sorting_is_by_name(page):
    page.select_option("[name=judgement]", "no better than counting")
    causes = [link for link in LINKS[:60] if link["relation"] == "causes"]
    assert claims(page) == claimed(causes)
    page.select_option("[name=least]", "0.5")
    assert claims(page) == claimed(causes[:2])
    page.select_option("[name=relation]", "treats")
    expect(page.locator("#status")).to_have_text("No link matches.")
    page.click("#clear")
    assert claims(page) == claimed(LINKS[:20])
    page.select_option("[name=scope]", "all")
    page.select_option("[name=order]", "tail")
    assert claims(page) == claimed(sorted(LINKS, key=lambda link: link["tail"])[:20])


def test_only_types_that_tell_links_apart_are_offered(browser, tmp_path):
    links = [LINKS[0], LINKS[1] | {"tail": "Gene::00070"}]
    with opened(browser, write_page(tmp_path, links=links, entity_links=[])) as page:
        assert page.locator("[name=type] option").all_text_contents() == ["Any", "Disease", "Gene"]
        page.select_option("[name=type]", "Gene")
        assert claims(page) == claimed(links[1:])


def test_by_keyboard_a_link_opens_to_its_drawing_and_known_facts(page):
    page.get_by_label("Search").focus()
    page.keyboard.type("zoe")
    for _ in range(8):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    detail = page.locator("#list .detail")
    expect(detail.locator(".node")).to_have_text(
        ["ZoëDrug::00004", "gene 64Gene::00064", "disease 124Disease::00124"]
    )
    expect(detail.locator(".forward")).to_have_text("bindssource: PMID:1")
    expect(detail.locator(".backward")).to_have_text("involves")
    facts = DATASET.triples("train", "valid", "test")
    treated = DATASET.labels[facts[(facts[:, 0] == 4) & (facts[:, 1] == 2), 2]]
    assert set(detail.locator("dd").first.inner_text().split(", ")) == set(treated)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert claims(page) == claimed(link for link in LINKS if link["tail"] == "Disease::00124")
    expect(page.locator("#status")).to_be_focused()


def test_names_stay_text_on_the_page_and_in_the_spreadsheet(page):
    for summary in page.locator("#list summary").all()[: len(AWKWARD)]:
        summary.click()
    expect(page.locator(".detail")).to_have_count(len(AWKWARD))
    assert (page.title(), page.locator("img").count()) == ("clinic: suggested links", 0)
    assert page.inner_text("#findings") == f"{MARKUP} is symmetric."
    expect(page.locator(".why bdi", has_text=HEBREW)).to_have_count(1)
    rows = saved(page)
    assert [row["head_label"].value for row in rows[: len(AWKWARD)]] == AWKWARD
    assert {cell.data_type for row in rows for cell in row.values()} == {"s", "n"}
    for column in ("head", "relation", "tail", "probability"):
        assert [row[column].value for row in rows] == [link[column] for link in LINKS[:60]]
    page.select_option("[name=relation]", "causes")
    assert [row["given_the_tail"].value for row in saved(page)] == ["no better than counting"] * 15


def test_nothing_runs_off_a_phone(browser, report):
    with opened(browser, report, viewport={"width": 320, "height": 640}) as page:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        expect(page.locator(".drawing")).to_have_count(20)
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_print_has_the_chosen_links_and_no_controls(page):
    page.select_option("[name=relation]", "causes")
    page.emulate_media(media="print")
    assert page.locator("button:visible, select:visible, input:visible").count() == 0
    assert page.locator("#list li:visible").count() == 15
    expect(page.get_by_text("Relation: causes")).to_be_visible()


def test_without_its_script_the_page_still_has_the_verdict_and_the_best_links(browser, report):
    with opened(browser, report, java_script_enabled=False) as page:
        assert page.is_visible("#headline")
        assert not page.is_visible("#filters")
        assert page.locator("#unscripted li").first.inner_text().startswith(claimed(LINKS)[0])


def test_a_link_without_a_probability_or_with_a_cause_says_so(browser, tmp_path):
    links = [LINKS[3] | {"probability": None, "reasons": []}, LINKS[0] | {"cause": "cycle"}]
    with opened(browser, write_page(tmp_path, links=links, entity_links=[])) as page:
        first, second = page.locator("#list li").all()
        expect(first).to_contain_text("would close a cycle")
        second.click()
        expect(second).to_contain_text("chance unknown")
        expect(second).to_contain_text("too few facts")
        expect(page.locator("#expected")).to_contain_text("We cannot say how many")


def test_with_10_000_links_the_file_is_small_and_one_page_of_them_is_drawn(browser, tmp_path):
    path = write_page(tmp_path, clinic(500), num_links=10_000)
    assert path.stat().st_size < 1_000_000
    with opened(browser, path) as page:
        page.select_option("[name=scope]", "all")
        expect(page.locator("#status")).to_have_text("The first 20 of 10,000 links")
        assert page.locator("body *").count() < 1500


def test_the_script_reads_what_the_prediction_stage_writes(browser, results):
    runs, summary, path = all_runs(results), results / "links.json", results / "report.html"
    write_predictions(runs, PredictSettings(), results / "links.csv", summary)
    write_report("town", results / "datasets/town", runs, summary, path)
    links = json.loads(summary.read_bytes())["links"]
    with opened(browser, path) as page:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        expect(page.locator(".entity")).to_have_count(40)
        assert page.locator(".drawing").count() >= 20
        assert not re.search("undefined|NaN", page.inner_text("#links"))
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [1, 1]
        rows = {tuple(row[column].value for column in COLUMNS) for row in saved(page)}
    assert rows == {tuple(link[column] for column in COLUMNS) for link in links}
