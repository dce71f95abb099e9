import re
from html import unescape

import pytest

from kgcpipe.errors import KgcError
from kgcpipe.prediction.stage import write_predictions
from kgcpipe.reporting.report import write_report
from kgcpipe.settings.predict import PredictSettings
from tests.prediction.town import all_runs, copy_run
from tests.reporting.clinic import write_page


def text(page):
    body = re.sub(r"(?s)<(script|style).*?</\1>", "", page.read_text("utf-8"))
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def test_real_runs_and_predictions_make_a_page(results):
    frequency, *seeds = all_runs(results)
    for seed in seeds:
        copy_run(
            seed, "twin", reranks=seed == seeds[0], motif_weights={"clique": 0.75, "edge": 0.25}
        )
    copy_run(frequency, "peeker", fitted_on="valid", valid_mrr=1.0)
    runs, summary, page = all_runs(results), results / "links.json", results / "report.html"
    write_predictions(runs, PredictSettings(), results / "links.csv", summary)
    write_report("town", results / "datasets/town", runs, summary, page)
    words = text(page)
    assert "small is best on valid" in words
    assert "It cannot be told apart from its strongest rival twin" in words
    assert re.search(r"Of the best 10 links about \d", words)
    assert re.findall(r"(\w+) did not beat its base .*? \((.*?)\)", words) == [("twin", "seed 1")]
    assert words.count("peeker fitted on valid") == len(re.findall(r"(?<!model: )peeker", words))
    assert "edge0.250 clique0.750" in words
    assert "Learning curves" in words


@pytest.mark.parametrize(
    ("runs", "headline"),
    [
        ({"frequency": 20, "mine": 2}, "Yes, as leads to check."),
        ({"frequency": 2, "mine": 2}, "No. Treat them as guesses."),
        ({"frequency": 2}, "No. Treat them as guesses."),
        ({"frequency": 20, "best": 1, "predicts": 20}, "No. Treat them as guesses."),
    ],
)
def test_the_verdict_is_about_the_model_that_predicts(tmp_path, runs, headline):
    assert f"Can these links be trusted? {headline}" in text(write_page(tmp_path, runs=runs))


def test_a_plug_in_without_history_is_shown_like_any_model(tmp_path):
    words = text(write_page(tmp_path, runs={"frequency": 20, "mine": 2}))
    assert "mine is best on valid, and reaches MRR 0.500" in words
    assert "Learning curves" not in words


def test_no_links_and_no_calibration_still_give_a_page(tmp_path):
    calibration = {"unfitted_because": "the model was fitted on valid", "top": []}
    words = text(write_page(tmp_path, num_links=0, calibration=calibration))
    assert "No new link fits" in words
    assert "No chances are stated, since the model was fitted on valid." in words
    assert "expect" not in words


def test_there_is_no_verdict_without_the_baseline(tmp_path):
    with pytest.raises(KgcError, match="needs a run of frequency"):
        write_page(tmp_path, runs={"mine": 2})
