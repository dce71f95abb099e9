"""What the page calls relations, types and the two ends of a link."""

from collections.abc import Iterable

from kgcpipe.datasets.dataset import SPLITS, Dataset
from kgcpipe.datasets.domains import Domains
from kgcpipe.evidence.wording import short_names

UNTYPED_ENDS = ["first name", "second name"]


def end_names(dataset: Dataset, relations: Iterable[str]) -> dict[str, list[str]]:
    """What to call each relation's head and tail: their types, where those tell them apart."""
    domains = Domains(dataset.graph(*SPLITS), dataset.attributes)
    names = {}
    for relation in relations:
        heads, tails = domains.describe(dataset.relations.get_loc(relation))
        distinct = len(heads) == len(tails) == 1 and heads != tails
        names[relation] = list(short_names(heads + tails).values()) if distinct else UNTYPED_ENDS
    return names
