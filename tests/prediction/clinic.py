"""A typed graph with a hierarchy, a single-valued and a symmetric relation, and denied facts."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from kgcpipe.datasets.graph import COLUMNS
from tests.toys import named_dataset

GROUPS = 6
TARGETS = ["has maker", "interacts with", "is a", "rare", "treats"]
# All that speaks for this link is a fact of test.
NEWCOMER = ("drug newcomer", "treats", "disease 0.0")
ITS_REASON = ("drug newcomer", "binds", "gene 0")


def _facts():
    """The drugs that bind a group's gene treat that group's diseases."""
    rng = np.random.default_rng(0)
    for group in range(GROUPS):
        gene, family = f"gene {group}", f"disease {group}"
        drugs = [f"drug {group}.{n}" for n in range(10)]
        yield family, "is a", f"disease of kind {group % 3}"
        for disease in (f"disease {group}.{n}" for n in range(4)):
            yield from [(disease, "is a", family), (disease, "involves", gene)]
            for link in ((drug, "treats", disease) for drug in drugs):
                if rng.random() < 0.9:
                    yield link
        for drug in drugs:
            yield from [(drug, "binds", gene), (drug, "has maker", f"firm {group % 4}")]
        for first, second in itertools.combinations(drugs, 2):
            if rng.random() < 0.7:
                yield from [(first, "interacts with", second), (second, "interacts with", first)]
        yield drugs[0], "rare", gene
    yield NEWCOMER[0], "has maker", "firm of its own"


def clinic():
    facts = pd.DataFrame([*_facts(), ITS_REASON], columns=COLUMNS)
    entities = pd.Index(sorted({*facts["head"], *facts["tail"]}))
    relations = pd.Index(sorted({*facts["relation"]}))
    lists = zip(COLUMNS, (entities, relations, entities), strict=True)
    ids = np.column_stack([names.get_indexer(facts[column]) for column, names in lists])

    # Both directions of a pair go to one side.
    draws = np.random.default_rng(1).integers(10, size=(len(entities),) * 2)
    sides = np.where(facts["relation"].isin(TARGETS), draws[*np.sort(ids[:, ::2]).T], 9)
    sides[-2:] = 9, 1
    splits = ids[sides > 1], ids[sides == 0], ids[sides == 1]
    types = [[name.split()[0]] for name in entities]
    dataset = named_dataset(entities, relations, *splits, types=types)

    treats, known = relations.get_loc("treats"), set(map(tuple, ids.tolist()))
    places = itertools.product(range(1, GROUPS, 2), range(10), range(4))
    pairs = (entities.get_indexer([f"drug {g}.{m}", f"disease {g}.{n}"]) for g, m, n in places)
    denied = [link for head, tail in pairs if (link := (head, treats, tail)) not in known]
    attributes = replace(
        dataset.attributes,
        relations=pd.DataFrame({"target": relations.isin(TARGETS)}),
        facts=pd.DataFrame(denied, columns=COLUMNS).assign(denied=True),
    )
    return replace(dataset, attributes=attributes)
