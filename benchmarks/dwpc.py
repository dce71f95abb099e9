"""A baseline for one target relation: degree-weighted path counts (Himmelstein and Baranzini 2015).

    python -m benchmarks.dwpc results/datasets/NAME

Each metapath of up to three steps gives a count for every pair that fits the relation. The score
is a sum of standardised counts, to which metapaths are added while the MRR on valid rises.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from kgcpipe.datasets.dataset import Dataset, load_dataset
from kgcpipe.datasets.domains import Domains
from kgcpipe.datasets.graph import Ids
from kgcpipe.ranking.metrics import mrr
from kgcpipe.ranking.ranks import directed, filtered_ranks
from kgcpipe.ranking.scorer import Scores

DAMPING = 0.4


def step_matrices(dataset: Dataset, domains: Domains) -> dict[str, csr_array]:
    """Edges over the damped degrees of their ends. A relation within one type is undirected."""
    steps, shape = {}, (dataset.num_entities,) * 2
    for relation, name in enumerate(dataset.relations):
        heads, _, tails = dataset.train[dataset.train[:, 1] == relation].T
        edges = csr_array((heads != tails, (heads, tails)), shape)
        if (domains.allowed(relation) & domains.allowed(relation + dataset.num_relations)).any():
            steps[name] = edges + edges.T
        else:
            steps |= {f"{name}>": edges, f"<{name}": edges.T}
    for name, edges in steps.items():
        starts, ends = edges.nonzero()
        weights = (np.bincount(starts)[starts] * np.bincount(ends)[ends]) ** -DAMPING
        steps[name] = csr_array((weights, (starts, ends)), shape)
    return steps


def path_counts(
    steps: dict[str, csr_array], heads: Ids, tails: Ids
) -> Iterator[tuple[str, np.ndarray]]:
    """Each metapath that joins heads to tails, and its counts over paths that repeat no entity."""
    firsts = {name: step for name, step in steps.items() if step[heads].nnz}
    lasts = {name: step for name, step in steps.items() if step[:, tails].nnz}
    distinct = heads[:, None] != tails

    def cut(matrix: csr_array) -> np.ndarray:
        return matrix[heads][:, tails].toarray() * distinct

    for one, first in firsts.items():
        yield one, cut(first)
        for two, second in steps.items():
            if not (walks := first[heads] @ second).nnz:
                continue
            yield f"{one} {two}", walks[:, tails].toarray() * distinct
            for three, third in lasts.items():
                if not (longer := walks @ third[:, tails]).nnz:
                    continue
                # Less the walks through the head or the tail; one through both is in each.
                counts = longer.toarray() * distinct + cut(first) * cut(second.T) * cut(third)
                counts -= (first * second.T).sum(axis=1)[heads, None] * cut(third)
                counts -= cut(first) * (second * third.T).sum(axis=1)[tails]
                yield f"{one} {two} {three}", counts.round(12)


@dataclass
class PairScorer:
    table: np.ndarray  # [heads, tails]
    heads: Ids
    tails: Ids
    dataset: Dataset

    def scores(self, entities: Ids, directions: Ids) -> Scores:
        scores = np.full((len(entities), self.dataset.num_entities), -1, np.float32)
        for row, entity, direction in zip(scores, entities, directions, strict=True):
            if direction < self.dataset.num_relations:
                row[self.tails] = self.table[self.heads == entity].sum(axis=0)
            else:
                row[self.heads] = self.table[:, self.tails == entity].sum(axis=1)
        return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a dataset folder with one target relation")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    arguments = parser.parse_args()
    dataset = load_dataset(arguments.dataset)
    if dataset.attributes.target.sum() != 1:
        parser.error("the dataset must have one relation as its target")
    target = int(dataset.attributes.target.argmax())
    domains = Domains(dataset.graph("train"), dataset.attributes)
    heads, tails = (
        np.flatnonzero(domains.allowed(d)) for d in (target + dataset.num_relations, target)
    )

    asked = {split: directed(dataset.questions(split)) for split in ("valid", "test")}

    def measure(table: np.ndarray, split: str = "valid") -> float:
        return mrr(filtered_ranks(PairScorer(table, heads, tails, dataset), *asked[split]))

    counts = path_counts(step_matrices(dataset, domains), heads, tails)
    left = {name: table / table.std() for name, table in counts if table.any()}
    total, best = np.zeros((len(heads), len(tails))), 0.0
    while left:
        score, name = max((measure(total + table), name) for name, table in left.items())
        if score <= best:
            break
        total, best = total + left.pop(name), score
        print(f"+ {name}: valid MRR {best:.3f}", flush=True)
    print(f"{arguments.split} MRR {measure(total, arguments.split):.3f}")


if __name__ == "__main__":
    main()
