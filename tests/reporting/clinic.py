"""Made-up results for a graph of drugs and diseases, in which each test chooses the ranks."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import save_dataset
from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.reporting.report import write_report
from kgcpipe.runs.layout import FORMAT_VERSION, RUN_FILES
from tests.toys import named_dataset

MARKUP = "</script><img src=x onerror=\"document.title='run'\">&amp; <!--"
HEBREW = "אספירין 5"
AWKWARD = [MARKUP, "=SUM(A1:A9)", "007", HEBREW, "Zoë", "__proto__", "x" * 300]
RELATIONS = ["binds", "causes", "treats"]
BINS = [
    {"count": 40, "stated": 0.8, "observed": 0.5, "low": 0.3, "high": 0.7},
    {"count": 90, "stated": 0.2, "observed": 0.1, "low": 0.05, "high": 0.2},
    {"count": 9000, "stated": 0.001, "observed": 0.001, "low": 0, "high": 0.002},
]


def clinic(size=60):
    """`size` each of drugs, genes and diseases. `binds` is no target."""
    rng = np.random.default_rng(0)
    types = np.repeat(["Drug", "Gene", "Disease"], size).tolist()
    ids = [f"{kind}::{number:05}" for number, kind in enumerate(types)]
    labels = [f"{kind.lower()} {number}" for number, kind in enumerate(types)]
    labels[: len(AWKWARD)] = AWKWARD
    ids[2], ids[5] = "007", "__proto__"
    drawn = rng.integers([size, 3, size], size=(20 * size, 3))
    drawn[:, 2] += np.where(drawn[:, 1] == 0, size, 2 * size)
    triples = rng.permutation(np.unique(drawn, axis=0))
    dataset = named_dataset(
        ids,
        RELATIONS,
        triples[300:],
        triples[:150],
        triples[150:300],
        label=labels,
        types=[[kind] for kind in types],
        aliases=[["Tylenol"] if label == "drug 9" else [] for label in labels],
    )
    relations = pd.DataFrame({"target": [False, True, True]})
    return replace(dataset, attributes=replace(dataset.attributes, relations=relations))


def made_up_run(folder, dataset, model, rank, **record):
    """`rank(table)` gives the ranks of a table of queries. There is no history, as in a plug-in."""
    folder = folder / model
    folder.mkdir(parents=True)
    for name in RUN_FILES:
        (folder / name).touch()
    (folder / "history.csv").write_text("epoch,seconds,loss,valid_mrr\n")
    record = {"model": model, "recipe": "fast", "seed": 0, "fitted_on": "train"} | record
    settings = {"format_version": FORMAT_VERSION, "kind": "a-plug-in"} | record
    (folder / "settings.json").write_text(json.dumps(settings))
    heads, relations, tails = dataset.questions("test").triples.T
    names = dataset.entities[heads], dataset.relations[relations], dataset.entities[tails]
    triples = pd.DataFrame(dict(zip(COLUMNS, names, strict=True)))
    table = pd.concat([triples.assign(split="test", direction=end) for end in ("tail", "head")])
    table = table.assign(rank=rank).astype({"rank": float})
    table.to_parquet(folder / "ranks.parquet", index=False)
    mrr = (1 / table["rank"]).mean()
    metrics = dict.fromkeys(["mrr", "valid_mrr", "mr", "mrr_seen", "epochs", "train_seconds"], mrr)
    (folder / "metrics.json").write_text(json.dumps(metrics | record))
    return folder


def made_up_links(dataset, count):
    """The likeliest first: ten at about 0.8, and the rest from 0.2 down."""
    size, ids, labels = dataset.num_entities // 3, dataset.entities, dataset.labels
    links = []
    for n in range(count):
        drug, gene, disease = n % size, size + n % size, 2 * size + (n + n // size) % size
        head, via, tail = ids[[drug, gene, disease]]
        facts = [
            {"head": head, "relation": "binds", "tail": via, "source": "PMID:1"},
            {"head": tail, "relation": "involves", "tail": via, "source": None},
        ]
        sentence = f"{labels[drug]} binds {labels[gene]}, which {labels[disease]} involves."
        reason = {"kind": "path", "sentence": sentence, "entities": [head, via, tail]}
        links.append(
            {
                "head": head,
                "relation": "causes" if n % 4 == 3 else "treats",
                "tail": tail,
                "probability": round(0.8 - n / 1000 if n < 10 else 0.2 - n / count / 20, 6),
                "reasons": [reason | {"facts": facts}],
            }
        )
    return links


def write_page(folder, dataset=None, runs=None, shortlist=60, num_links=200, **changes):
    """By default the model is good, except at finding the drug that causes a disease."""

    def rank(table):
        return np.where((table["relation"] == "causes") & (table["direction"] == "head"), 20, 2)

    dataset = dataset or clinic()
    runs = runs or {"frequency": 20, "mine": rank}
    folders = [made_up_run(folder, dataset, model, ranks) for model, ranks in runs.items()]
    save_dataset(dataset, folder)
    graph = {split: len(getattr(dataset, split)) for split in ("train", "valid", "test")}
    graph |= {"entities": dataset.num_entities, "relations": dataset.num_relations}
    graph |= {"notes": ["A note."], "logic": [f"{MARKUP} is symmetric."]}
    (folder / "summary.json").write_text(json.dumps(graph))
    listed = made_up_links(dataset, num_links)
    predictions = {
        "model": list(runs)[-1],
        "seeds": [0],
        "settings": {},
        "facts": len(dataset.triples("train", "valid", "test")),
        "links": listed[:shortlist],
        "entity_links": listed[shortlist // 2 :],
        "every_entity_asked": True,
        "relations": {"causes": {"note": "too few facts"}, "treats": {"note": ""}},
        "calibration": {"unfitted_because": None, "top": BINS},
    }
    (folder / "links.json").write_text(json.dumps(predictions | changes))
    write_report("clinic", folder, folders, folder / "links.json", folder / "report.html")
    return folder / "report.html"
