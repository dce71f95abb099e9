"""Count paths by relation sequence, and those that end on a known answer."""

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, kernel
from kgcpipe.evidence.walks import NO_TRIE, PATH, Limits, walk

# Columns of a tally. A key is a sequence's digits and one more: 0 for all paths with that
# sequence, r + 1 for those whose two ends are linked by relation r.
KEY = 0
PATHS = 1
UNLINKED = 2  # paths whose ends have no link, or none but r
SPREAD = 3  # summed path weight under digit 0, distinct sources under r + 1
LAST_SOURCE = 4
WEIGHT_UNIT = 2**24  # weights add as integers, so that the number of threads changes nothing
TABLE_BITS = 22


def tally_paths(graph: Adjacency, sources: Ids, limits: Limits, expected: float) -> Ids:
    """One row a key, sorted. `expected` is about how many paths there will be."""
    paths = np.empty(limits.paths, PATH)
    bits = min(TABLE_BITS, int(expected + 1).bit_length() + 1)
    tally = np.empty((0, LAST_SOURCE), np.int64)
    while len(sources):
        table = np.zeros((2**bits, LAST_SOURCE + 1), np.int64)
        done = _fill_table(graph, sources, limits, paths, table)
        tally = merge_tallies([tally, table[table[:, KEY] > 0, :LAST_SOURCE]])
        sources = sources[done:]
        bits += done == 0
    return tally


def merge_tallies(tallies: list[Ids]) -> Ids:
    rows = np.concatenate(tallies)
    rows = rows[rows[:, KEY].argsort()]
    starts = np.flatnonzero(np.diff(rows[:, KEY], prepend=0))
    return np.column_stack([rows[starts, KEY], np.add.reduceat(rows[:, KEY + 1 :], starts)])


@kernel
def _slot(table: Ids, key: int) -> int:
    """Open addressing: Numba's own dictionary is several times slower."""
    mask = len(table) - 1
    slot = ((key ^ (key >> 29)) * 0x2545F4914F6CDD1D >> 32) & mask
    while table[slot, KEY] != key and table[slot, KEY] != 0:
        slot = (slot + 1) & mask
    return slot


@kernel
def _fill_table(
    graph: Adjacency, sources: Ids, limits: Limits, paths: np.ndarray, table: Ids
) -> int:
    """Add sources until the next might not fit the table; return how many were added."""
    base = graph.num_directions + 1
    # For each neighbour of the source: how many links it has to it, and a chain through them.
    links = np.zeros(len(graph.first_run), np.int32)
    last_link = np.zeros(len(graph.first_run), np.int32)
    earlier_link = np.zeros(len(paths), np.int32)
    used = 0
    for done, source in enumerate(sources):
        count = walk(graph, source, limits, NO_TRIE, NO_TRIE, np.int64(0), paths)
        direct = 1
        while direct < count and paths[direct].length == 1:
            end = paths[direct].end
            links[end] += 1
            earlier_link[direct], last_link[end] = last_link[end], direct
            direct += 1
        most = count
        for row in range(1, count):
            most += links[paths[row].end]
        if used + most > 0.8 * len(table):
            return done

        key = slot = 0
        for row in range(1, count):
            path = paths[row]
            if key != path.state * base:
                key = path.state * base
                slot = _slot(table, key)
                used += table[slot, KEY] == 0
                table[slot, KEY] = key
            table[slot, PATHS] += 1
            table[slot, UNLINKED] += links[path.end] == 0
            table[slot, SPREAD] += int(path.weight * WEIGHT_UNIT)
            link = last_link[path.end]
            while link:
                if link != row:  # an edge never supports itself
                    hit = _slot(table, key + paths[link].state)
                    used += table[hit, KEY] == 0
                    table[hit, KEY] = key + paths[link].state
                    table[hit, PATHS] += 1
                    table[hit, UNLINKED] += links[path.end] == 1
                    table[hit, SPREAD] += table[hit, LAST_SOURCE] != source + 1
                    table[hit, LAST_SOURCE] = source + 1
                link = earlier_link[link]
        for row in range(1, direct):
            links[paths[row].end] = last_link[paths[row].end] = 0
    return len(sources)
