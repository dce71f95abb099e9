"""What a dataset holds, and all that was dropped on the way to it."""

from typing import Any

import numpy as np

from kgcpipe.datasets.dataset import SPLITS, Dataset
from kgcpipe.datasets.names import case_twins
from kgcpipe.datasets.reading import Reading
from kgcpipe.datasets.redundancy import redundancy
from kgcpipe.datasets.split import why_unsplit

LISTED = 100

# Each is said when its value in the summary is not zero or empty.
NOTES = {
    "duplicates": "Repeated triples, dropped: {:,}.",
    "in_several_splits": "Triples given in several splits, kept only in the earliest: {:,}.",
    "skipped_lines": "Title, comment or repeated header lines, skipped: {:,}.",
    "unused_columns": "Columns that are not read: {}.",
    "literals": "Triples with a literal value, left out of the graph: {:,}.",
    "case_twins": "Names that differ only in letter case, width or a final period stay apart: {}.",
    "test_with_unseen_entities": "Test triples with an entity that is not in train: {:,}.",
    "unmeasured_relations": "Relations with no test triple, which are not measured: {}.",
    "test_answered_by_either": "A reversed or duplicate relation in train answers {:.1%} of test.",
}


def summarise(graph: Reading, dataset: Dataset) -> dict[str, Any]:
    seen = np.bincount(dataset.train[:, ::2].ravel(), minlength=dataset.num_entities) > 0
    tested = np.bincount(dataset.test[:, 1], minlength=dataset.num_relations) > 0
    twins = case_twins(graph.relations.tolist()) + case_twins(graph.entities.tolist())
    summary = {
        "entities": len(graph.entities),
        "relations": len(graph.relations),
        **graph.counts,
        "unused_columns": graph.unused_columns,
        "self_loops": sum(int((part[:, 0] == part[:, 2]).sum()) for part in graph.parts),
        "labelled_entities": int((graph.labels != graph.entities).sum()),
        "case_twin_groups": len(twins),
        "case_twins": twins[:LISTED],
        "split": "seeded" if len(graph.parts) == 1 else "given",
        **{split: len(getattr(dataset, split)) for split in SPLITS},
        "unseen_entities": int((~seen).sum()),
        "test_with_unseen_entities": int((~seen[dataset.test[:, ::2]]).any(axis=1).sum()),
        "unmeasured_relations": dataset.relations[~tested].tolist(),
        **redundancy(dataset, LISTED),
    }
    notes = [note.format(_brief(summary[key])) for key, note in NOTES.items() if summary.get(key)]
    if not len(dataset.test):
        notes.append(why_unsplit(len(dataset.train), dataset.num_entities))
    return summary | {"notes": notes}


def _brief(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    items = [" / ".join(item[:5]) if isinstance(item, list) else item for item in value[:5]]
    return "; ".join(items) + "; and more" * (len(value) > 5)
