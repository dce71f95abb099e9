"""From a user's files to a dataset folder."""

import logging
from pathlib import Path

from kgcpipe.datasets.dataset import Dataset, save_dataset
from kgcpipe.datasets.reading import Reading, read_graph
from kgcpipe.datasets.split import split_triples
from kgcpipe.datasets.summary import summarise
from kgcpipe.files import write_json
from kgcpipe.settings.datasets import DatasetSettings

logger = logging.getLogger(__name__)


def build_dataset(settings: DatasetSettings, folder: Path) -> None:
    """Write triples.parquet, entities.parquet and, last, summary.json."""
    graph = read_graph(settings)
    dataset = _split(graph, settings)
    summary = summarise(graph, dataset)
    save_dataset(dataset, folder)
    write_json(folder / "summary.json", summary)
    for note in summary["notes"]:
        logger.info(note)


def preview(settings: DatasetSettings) -> str:
    """The counts and the first triples as they were read, for a person to check."""
    graph = read_graph(settings)
    summary = summarise(graph, _split(graph, settings))
    split = "Train {train:,}, valid {valid:,}, test {test:,}.".format(**summary)
    counts = (
        f"{sum(map(len, graph.parts)):,} triples, {summary['entities']:,} entities, "
        f"{summary['relations']:,} relation{'s' * (summary['relations'] > 1)}. The first, as read:"
    )
    rows = [f"  {h} --[{r}]--> {t}" for h, r, t in graph.first_rows.itertuples(index=False)]
    return "\n".join([counts, *rows, split, *summary["notes"]])


def _split(graph: Reading, settings: DatasetSettings) -> Dataset:
    parts = graph.parts
    train, valid, test = parts if len(parts) == 3 else split_triples(parts[0], settings.split)
    return Dataset(graph.vocabulary, train, valid, test, graph.attributes)
