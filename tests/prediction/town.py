"""A small graph with regular structure and awkward names, and real runs on it."""

import itertools
import json
import shutil

import numpy as np
import pandas as pd

from kgcpipe.datasets.build import build_dataset
from kgcpipe.planning.config import parse_config
from kgcpipe.prediction.choice import open_predictor
from tests.toys import publish, train

FORMULA = "=SUM(A1:A9)"
MARKUP = "<b>$x_{$</b><script>document.title='run'</script>"
KNOWS = "<i>knows</i> 知る $"
PEOPLE = [FORMULA, MARKUP, "NA", "007", "7", "Zoë", *(f"person{n}" for n in range(6, 90))]
CITIES = ["東京", *(f"city{n}" for n in range(1, 9))]
LABELS = {"person6": "Ada", "person7": "Twin", "person8": "Twin", "city1": "@home"}


def town_triples():
    rng = np.random.default_rng(0)
    triples = [(city, "in", f"land{n % 3}") for n, city in enumerate(CITIES)]
    for n, person in enumerate(PEOPLE):
        triples += [(person, "lives in", CITIES[n % 9]), (person, "citizen of", f"land{n % 3}")]
        if n % 2:
            triples.append((person, "employs", person))
    for city in range(9):
        for pair in itertools.permutations(PEOPLE[city::9], 2):
            if rng.random() < 0.8:
                triples.append((pair[0], KNOWS, pair[1]))
    return triples


def build_results(folder):
    """Lay out datasets/town and runs/town under `folder`, as the workflow does."""
    edges, labels = folder / "edges.csv", folder / "labels.csv"
    pd.DataFrame(town_triples(), columns=["head", "relation", "tail"]).to_csv(edges, index=False)
    pd.DataFrame(LABELS.items(), columns=["id", "name"]).to_csv(labels, index=False)
    town = {"path": edges, "labels": str(labels), "split": {"valid": 0.1, "test": 0.1}}
    small = {"extends": "complex", "dim": 24, "train": {"n3": 0.05, "precision": "float32"}}
    config = parse_config(
        {"datasets": {"town": town}, "variants": {"small": small}, "train": {"epochs": 8}}
    )
    dataset = folder / "datasets/town"
    build_dataset(config.datasets["town"], dataset)
    for model, seed in [("frequency", 0), ("small", 0), ("small", 1)]:
        training, run = folder / f"{model}{seed}", folder / f"runs/town/{model}/seed{seed}"
        publish(train(dataset, training, config.plan(model), seed), run, model)
    open_predictor(folder / "runs/town").predict(relation=KNOWS)  # fills the cache for every copy
    return folder


def all_runs(results):
    return sorted(results.glob("runs/town/*/seed*"))


def copy_run(run, model, **changes):
    """The same run under another name, with other entries in its record and metrics."""
    copy = shutil.copytree(run, run.parents[1] / model / run.name)
    for name in ("settings.json", "metrics.json"):
        content = json.loads((copy / name).read_bytes())
        (copy / name).write_text(json.dumps(content | {"model": model} | changes))
    return copy
