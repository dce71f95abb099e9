"""Generated graphs, as sets of named triples."""

import numpy as np
import pandas as pd

from kgcpipe.datasets.build import make_dataset
from kgcpipe.datasets.graph import COLUMNS, Attributes, Graph, Vocabulary
from kgcpipe.datasets.reading import Reading
from kgcpipe.settings.datasets import DatasetSettings


def random_triples(seed, entities, relations, count):
    drawn = np.random.default_rng(seed).integers([entities, relations, entities], size=(count, 3))
    return {(f"e{h}", f"r{r}", f"e{t}") for h, r, t in drawn if h != t}


def some(triples, share, seed=0):
    rng = np.random.default_rng(seed)
    return {triple for triple in sorted(triples) if rng.random() < share}


def ids(vocabulary, triples):
    entities, relations = vocabulary.entities.get_loc, vocabulary.relations.get_loc
    rows = [(entities(h), relations(r), entities(t)) for h, r, t in triples]
    return np.array(rows, np.int64).reshape(-1, 3)


def named(vocabulary, triples):
    entities, relations = vocabulary.entities.tolist(), vocabulary.relations.tolist()
    return {(entities[h], relations[r], entities[t]) for h, r, t in triples}


def graph_of(triples, types=None, denied=(), dated=()):
    """`types` gives a name's list of types, and `dated` holds (head, relation, tail, date)."""
    heads, relations, tails = zip(*triples, *denied, strict=True)
    vocabulary = Vocabulary(pd.Index(sorted({*heads, *tails})), pd.Index(sorted({*relations})))
    plain = Attributes.plain(vocabulary)
    if types:
        plain.entities["types"] = [types(name) for name in vocabulary.entities]
    facts = pd.DataFrame(ids(vocabulary, [*denied, *(row[:3] for row in dated)]), columns=COLUMNS)
    facts["denied"] = facts.index < len(denied)
    facts["date"] = [None] * len(denied) + [row[3] for row in dated]
    attributes = Attributes(plain.entities, plain.relations, facts)
    return Graph(vocabulary, ids(vocabulary, sorted(triples))), attributes


def built(*parts, dated=(), **settings):
    """The dataset and summary of one set of triples, or of train, valid and test."""
    graph, attributes = graph_of(set().union(*parts), dated=dated)
    parts = [ids(graph.vocabulary, sorted(part)) for part in parts]
    reading = Reading(graph.vocabulary, parts, attributes, {}, [], pd.DataFrame())
    return make_dataset(reading, DatasetSettings(path="edges.csv", **settings))


def sides(triples, **settings):
    dataset, _ = built(triples, **settings)
    return [
        named(dataset.vocabulary, part) for part in (dataset.train, dataset.valid, dataset.test)
    ]
