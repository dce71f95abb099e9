"""Replay each training edge as a query that has lost it, and count how each rule does.

A rule's plain confidence also says whether an entity has the relation at all, which a query
takes for granted. These counts leave that out, and so compare a query's paths fairly.
"""

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, kernel
from kgcpipe.evidence.walks import Limits, walk

# Columns of the counts. Only paths to entities that the query is not linked to are counted.
HITS, SEEN, WEIGHT, QUERIES_HIT, _LAST_HIT = range(5)


@kernel
def replay(
    graph: Adjacency,
    entities: Ids,
    limits: Limits,
    first_child: NDArray[np.int32],
    step: NDArray[np.int32],
    paths: np.ndarray,
    budget: int,
) -> NDArray[np.float64]:
    """Counts for each trie node, from the edges of `entities` until `budget` paths are walked."""
    counts = np.zeros((len(step), _LAST_HIT + 1))
    links = np.zeros(len(graph.first_run), np.int32)
    answer_of = np.full(len(graph.first_run), -1, np.int32)
    leaves_by_answer = np.zeros(len(paths), np.bool_)
    for entity in entities:
        first, last = graph.first_run[entity], graph.first_run[entity + 1]
        for edge in range(graph.first_edge[first], graph.first_edge[last]):
            links[graph.target[edge]] += 1
        for run in range(first, last):
            start, stop = graph.first_edge[run], graph.first_edge[run + 1]
            for edge in range(start, stop):
                answer_of[graph.target[edge]] = run
            found = walk(
                graph, entity, limits, first_child, step, np.int64(graph.relation[run]), paths
            )
            budget -= found
            for row in range(1, found):
                path = paths[row]
                node, end = path.state, path.end
                leaves_by_answer[row] = leaves_by_answer[path.parent] or start <= path.edge < stop
                if not links[end]:  # a wrong answer in each replay, but that of its own first edge
                    replays = stop - start - leaves_by_answer[row]
                elif links[end] == 1 and answer_of[end] == run and path.length > 1:
                    replays = 1
                    counts[node, HITS] += 1
                    counts[node, QUERIES_HIT] += counts[node, _LAST_HIT] != run + 1
                    counts[node, _LAST_HIT] = run + 1
                else:
                    continue
                counts[node, SEEN] += replays
                counts[node, WEIGHT] += replays * path.weight
        for edge in range(graph.first_edge[first], graph.first_edge[last]):
            links[graph.target[edge]] = 0
        if budget <= 0:
            break
    return counts[:, :_LAST_HIT]
