"""Small graphs written as people write them."""

import csv
import io

FACTS = [(f"d{i % 7}", "rs"[i % 2] + "el", f"p{i % 9}") for i in range(24)]
PAIRS = [(f"n{i}", f"n{j}") for i in range(7) for j in range(i)]
HEADER = ("head", "relation", "tail")


def text(rows, delimiter=",", end="\n", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return file.getvalue()


def with_column(name, values, header=HEADER):
    """FACTS with a further column, in which `values` repeat."""
    rows = [(*fact, values[i % len(values)]) for i, fact in enumerate(FACTS)]
    return text([(*header, name)] * bool(header) + rows)


def named(reading, triples):
    entities, relations = reading.vocabulary.entities, reading.vocabulary.relations
    return sorted((entities[h], relations[r], entities[t]) for h, r, t in triples)
