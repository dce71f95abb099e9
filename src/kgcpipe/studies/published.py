"""Published figures. They stay text, so that each keeps the digits that its source prints."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from typing import Any

import yaml

METRICS = ("mrr", "mr", "hits@1", "hits@3", "hits@10")


@dataclass(frozen=True)
class Published:
    method: str
    figures: dict[str, str]  # by metric; empty where the source has none
    protocol: str  # the measured column that its MRR compares with
    source: str
    notes: tuple[str, ...]


def of_dataset(dataset: str | None) -> list[Published]:
    tables = _catalogue()["datasets"].get(dataset, [])
    return [row for table in tables for row in _rows(table)]


def of_models(dataset: str | None) -> dict[str, Published]:
    """By the name of the built-in model."""
    methods = {row.method: row for row in of_dataset(dataset) if row.figures["mrr"]}
    models = _catalogue()["models"]
    return {model: methods[method] for model, method in models.items() if method in methods}


def of_study(study: str, dataset: str) -> dict[str, Published]:
    """By the label of a built-in study's row."""
    table = _catalogue()["studies"].get(study, {}).get(dataset)
    return of_models(dataset) | ({row.method: row for row in _rows(table)} if table else {})


@cache
def _catalogue() -> dict[str, Any]:
    text = files(__package__).joinpath("published.yaml").read_text("utf-8")
    return yaml.load(text, yaml.BaseLoader)


def _rows(table: dict[str, Any]) -> Iterator[Published]:
    source = table["source"]
    citation = _catalogue()["sources"].get(source)
    notes = tuple(filter(None, [citation and f"{source}: {citation}", table.get("note")]))
    if "table" in table:
        source += f", Table {table['table']}"
    for method, line in table["rows"].items():
        cells = (cell.strip("-") for cell in line.split())
        figures = dict(zip_longest(METRICS, cells, fillvalue=""))
        yield Published(method, figures, table.get("protocol", "mrr"), source, notes)
