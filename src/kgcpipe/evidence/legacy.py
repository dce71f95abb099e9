"""The paths in the training graph that best support a link, whichever model proposed it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, build_adjacency
from kgcpipe.evidence.rules import CONFIDENCE, RULES_FILE, Rules, mine_rules, read_rules
from kgcpipe.evidence.walks import PATH, walk
from kgcpipe.settings.rerank import PathSettings

# A few seconds' work, and no path longer than a reader will follow.
QUICK_BUDGET = PathSettings(max_length=3, total=200_000_000)
# Long rules are many, so some always edge out a short one that is far easier to check.
STEP_DISCOUNT = 0.85


@dataclass(frozen=True)
class SupportingPath:
    entities: tuple[int, ...]  # from the link's head to its tail
    steps: tuple[int, ...]  # with R relations, R + r follows r backwards
    confidence: float
    support: int

    @property
    def merit(self) -> float:
        return self.confidence * STEP_DISCOUNT ** len(self.steps)

    def text(self, dataset: Dataset) -> str:
        words = [dataset.labels[self.entities[0]]]
        for step, entity in zip(self.steps, self.entities[1:], strict=True):
            backwards, relation = divmod(step, dataset.num_relations)
            name = dataset.relations[relation]
            words += [f"<-[{name}]-" if backwards else f"-[{name}]->", dataset.labels[entity]]
        return f"{' '.join(words)} (confidence {self.confidence:.2g}, support {self.support})"


def explain_links(
    dataset: Dataset, triples: Ids, count: int = 3, run_folder: Path | None = None
) -> list[list[SupportingPath]]:
    """For each triple, a path for each of its `count` rules of most merit, best first.

    A re-ranker's `run_folder` holds path statistics; otherwise they are mined here.
    """
    if not len(triples):
        return []
    graph = build_adjacency(dataset.train, dataset.num_entities, dataset.num_relations)
    if run_folder and (run_folder / RULES_FILE).exists():
        rules = read_rules(run_folder / RULES_FILE)
    else:
        rules = mine_rules(graph, QUICK_BUDGET)
    buffer = np.empty(rules.limits.paths, PATH)

    def inverse(relation: int) -> int:
        return (relation + dataset.num_relations) % graph.num_directions

    explanations = []
    for head, relation, tail in triples.tolist():
        found = list(_best_paths(graph, rules, head, relation, tail, count, buffer))
        # A path that fans out too far from the head may be narrow from the tail.
        found += [
            replace(path, entities=path.entities[::-1], steps=tuple(map(inverse, path.steps[::-1])))
            for path in _best_paths(graph, rules, tail, inverse(relation), head, count, buffer)
        ]
        by_rule: dict[tuple[int, ...], SupportingPath] = {}
        for path in sorted(found, key=lambda path: -path.merit):
            by_rule.setdefault(path.steps, path)
        explanations.append(list(by_rule.values())[:count])
    return explanations


def _best_paths(
    graph: Adjacency,
    rules: Rules,
    source: int,
    relation: int,
    answer: int,
    count: int,
    buffer: np.ndarray,
) -> Iterator[SupportingPath]:
    paths = buffer[
        : walk(graph, source, rules.limits, rules.first_child, rules.step, relation, buffer)
    ]
    rows = np.flatnonzero(paths["end"] == answer)
    rows = rows[np.argsort(-paths["weight"][rows], kind="stable")]
    nodes, heaviest = np.unique(paths["state"][rows], return_index=True)
    merits = rules.strength[nodes, CONFIDENCE] * STEP_DISCOUNT ** paths["length"][rows[heaviest]]
    for best in np.argsort(-merits, kind="stable")[:count]:
        node, chain = nodes[best], [rows[heaviest[best]]]
        if not rules.support[node]:
            return
        while chain[0]:
            chain.insert(0, paths["parent"][chain[0]])
        yield SupportingPath(
            entities=tuple(paths["end"][chain].tolist()),
            steps=tuple(rules.step[paths["state"][chain[1:]]].tolist()),
            confidence=float(rules.strength[node, CONFIDENCE]),
            support=int(rules.support[node]),
        )
