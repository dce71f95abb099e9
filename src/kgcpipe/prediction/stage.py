"""The prediction stage: the links that the settings ask for, and a summary for the report."""

import logging
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from kgcpipe.datasets.lists import read_names, read_queries
from kgcpipe.files import write_json
from kgcpipe.prediction.choice import choose_runs
from kgcpipe.prediction.export import write_csv
from kgcpipe.prediction.predictor import Predictor
from kgcpipe.settings.predict import PredictSettings

log = logging.getLogger(__name__)

SHOWN_PER_RELATION = 5


def explained_links(predictor: Predictor, settings: PredictSettings) -> pd.DataFrame:
    options: dict[str, Any] = {
        **settings.model_dump(include={"k", "include_known", "search"}),
        "candidates": read_names(settings.candidates) if settings.candidates else None,
        "explain": True,
    }
    if settings.queries:
        queries = read_queries(settings.queries)
        links = predictor.predict_many(queries, **options)
        if len(unanswered := queries.index.difference(links["query"])):
            message = "No new link fits %d of the queries in %s, the first on line %d."
            log.warning(message, len(unanswered), settings.queries.path, unanswered[0])
        return links
    links = predictor.predict(settings.head, settings.relation, settings.tail, **options)
    if links.empty:
        log.warning("No new link fits the query.")
    return links


def write_predictions(
    run_folders: Iterable[Path],
    settings: PredictSettings,
    csv_path: Path,
    summary_path: Path,
    threads: int | None = None,
) -> None:
    predictor = Predictor(choose_runs(run_folders, settings.model), threads)
    links = explained_links(predictor, settings)
    write_csv(links, csv_path)

    # The report takes its links from here, where no name carries a spreadsheet's apostrophe.
    new = links[links["known"] == ""] if "known" in links else links
    best = new.sort_values("probability", ascending=False, kind="stable")
    shown = (
        best.drop_duplicates(["head", "relation", "tail"])
        .groupby("relation")
        .head(SHOWN_PER_RELATION)
    )
    summary = {
        "model": predictor.name,
        "seeds": [record["seed"] for record in predictor.records],
        "settings": settings.model_dump(mode="json"),
        "calibration": asdict(predictor.calibration),
        "links": len(links),
        "best_links": shown.astype(object).where(shown.notna(), None).to_dict("records"),
    }
    write_json(summary_path, summary)
