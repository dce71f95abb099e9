import json
import os
import re
import shutil
import subprocess
from html import unescape

import pandas as pd
import pytest

from kgcpipe.prediction.stage import write_predictions
from kgcpipe.reporting.report import write_report
from kgcpipe.settings.predict import PredictSettings
from tests.prediction.town import KNOWS, MARKUP, all_runs, copy_run

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# The report allows no script of its own, so a page around it looks in from outside.
PROBE = """<iframe src="report.html" width="1200"></iframe><pre></pre><script>
onload = () => {
  const frame = document.querySelector("iframe"), page = frame.contentDocument;
  page.querySelectorAll("details").forEach(details => details.open = true);
  const overflow = [1200, 380].map(width => {
    frame.width = width;
    frame.offsetWidth;
    return page.documentElement.scrollWidth - page.documentElement.clientWidth;
  });
  const all = selector => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    overflow,
    title: page.title,
    text: page.body.innerText,
    scripts: page.scripts.length,
    pictures: all("img").map(picture => picture.naturalWidth > 0),
    sources: all("[src]").map(element => element.src.split(":")[0]),
    anchors: all("[href]").map(link => !!page.getElementById(link.hash.slice(1))),
  });
};</script>"""


def report(results, runs=None, **settings):
    runs, summary, page = runs or all_runs(results), results / "links.json", results / "report.html"
    write_predictions(runs, PredictSettings(**settings), results / "links.csv", summary)
    write_report("town", results / "datasets/town", runs, summary, page)
    return page


def text(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", page.read_text("utf-8"))).split())


def test_the_verdict_tells_a_lead_from_noise(results):
    frequency, *seeds = all_runs(results)
    for seed in seeds:
        copy_run(seed, "twin", reranks=seed == seeds[0])
    copy_run(frequency, "peeker", kind="rerank", fitted_on="valid", valid_mrr=1.0)
    (results / "runs/town/peeker/seed0/model.safetensors").write_bytes(b"never loaded")
    words = text(report(results))
    mrr = (
        pd.read_parquet(frequency / "ranks.parquet").query("split == 'test'")["rank"].rdiv(1).mean()
    )
    assert "small is best on valid" in words
    assert "It cannot be told apart from its strongest rival twin" in words
    assert f"Beyond noise, it leads the counting baseline frequency ({mrr:.3f})" in words
    assert "guesses" not in words
    assert re.findall(r"(\w+) did not beat its base .*? \((.*?)\)", words) == [("twin", "seed 1")]
    assert (
        words.count("peeker fitted on valid") == len(re.findall(r"(?<!model: )peeker", words)) > 2
    )


def test_a_model_no_better_than_counting_is_called_out(results):
    frequency, seed, _ = all_runs(results)
    shutil.copy(frequency / "ranks.parquet", seed)
    assert "Treat its links as guesses" in text(report(results, [frequency, seed]))


def test_relations_show_their_test_counts_and_both_directions(results):
    frequency, seed, _ = all_runs(results)
    words = text(report(results, [frequency, seed]))
    values = []
    for run in (seed, frequency):
        ranks = pd.read_parquet(run / "ranks.parquet")
        ranks = ranks.query("split == 'test' and relation == 'lives in'").set_index("direction")
        values += [f"{(1 / ranks.loc[end, 'rank']).mean():.3f}" for end in ("tail", "head")]
    assert f"livesin{len(ranks) // 2}{''.join(values)}" in words.replace(" ", "")


def test_the_baseline_alone_with_nothing_to_show_still_gives_a_page(results):
    summary = results / "datasets/town/summary.json"
    summary.write_text(
        json.dumps(json.loads(summary.read_bytes()) | {"unmeasured_relations": ["x"]})
    )
    (results / "only.txt").write_text("NA\n")
    settings = {"head": "NA", "relation": "in", "candidates": results / "only.txt"}
    words = text(report(results, all_runs(results)[:1], **settings))
    assert "frequency is the only model" in words
    assert "No new link fits" in words
    assert "x0not measured" in words
    assert "Learning curves" not in words


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_in_a_browser_names_stay_text_and_nothing_is_fetched(results):
    copy_run(all_runs(results)[1], "motifs", motif_weights={"triangle": 0.75, "edge": 0.25})
    report(results, head=MARKUP, relation=KNOWS)
    (results / "probe.html").write_text(PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={results / 'profile'}",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    command = [CHROMIUM, *flags, "--dump-dom", (results / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    seen = json.loads(unescape(re.search(r"<pre>(.*?)</pre>", dom, re.DOTALL)[1]))

    assert (seen["title"], seen["scripts"]) == ("town: link prediction report", 0)
    assert f"{MARKUP} {KNOWS}" in seen["text"]
    assert re.search(r"edge\s+0\.250\s+triangle\s+0\.750", seen["text"])
    assert re.search(r"they are off by 0\.\d{3}", seen["text"])
    assert seen["pictures"] == [True] * 3
    assert set(seen["sources"]) == {"data"}
    assert seen["anchors"] == [True] * 7
    assert seen["overflow"] == [0, 0]
