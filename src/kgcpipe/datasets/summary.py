"""What a dataset holds, and all that was dropped on the way to it."""

from typing import Any

import numpy as np

from kgcpipe.datasets.dataset import SPLITS, Dataset
from kgcpipe.datasets.names import brief
from kgcpipe.datasets.reading import Reading
from kgcpipe.datasets.redundancy import redundancy
from kgcpipe.datasets.split import why_unsplit

LISTED = 100

# Each is said when its value in the summary is not zero or empty.
NOTES = {
    "test_with_unseen_entities": "Test triples with an entity that is not in train: {}.",
    "unmeasured_relations": "Relations with no test triple, which are not measured: {}.",
    "test_answered_by_either": "A reversed or duplicate relation in train answers {} of test.",
}


def summarise(graph: Reading, dataset: Dataset) -> dict[str, Any]:
    seen = np.bincount(dataset.train[:, ::2].ravel(), minlength=dataset.num_entities) > 0
    tested = np.bincount(dataset.test[:, 1], minlength=dataset.num_relations) > 0
    summary = {
        **graph.summary,
        "split": "seeded" if len(graph.parts) == 1 else "given",
        **{split: len(getattr(dataset, split)) for split in SPLITS},
        "unseen_entities": int((~seen).sum()),
        "test_with_unseen_entities": int((~seen[dataset.test[:, ::2]]).any(axis=1).sum()),
        "unmeasured_relations": dataset.relations[~tested].tolist(),
        **redundancy(dataset, LISTED),
    }
    notes = [note.format(brief(summary[key])) for key, note in NOTES.items() if summary.get(key)]
    if not len(dataset.test):
        notes.append(why_unsplit(len(dataset.train), dataset.num_entities))
    return summary | {"notes": graph.notes + notes}
