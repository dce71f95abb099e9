"""What the page calls relations, types and the two ends of a link."""

from collections import Counter
from collections.abc import Iterable

from kgcpipe.datasets.dataset import SPLITS, Dataset
from kgcpipe.datasets.domains import Domains
from kgcpipe.evidence.wording import PREFIX

UNTYPED_ENDS = ["first name", "second name"]


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each name as the reasons' sentences have it: without a prefix, unless two would be alike."""
    short = {name: PREFIX.sub("", name).replace("_", " ").strip() or name for name in names}
    uses = Counter(short.values())
    return {name: words if uses[words] == 1 else name for name, words in short.items()}


def end_names(dataset: Dataset, relations: Iterable[str]) -> dict[str, list[str]]:
    """What to call each relation's head and tail: their types, where those tell them apart."""
    domains = Domains(dataset.graph(*SPLITS), dataset.attributes)
    names = {}
    for relation in relations:
        heads, tails = domains.describe(dataset.relations.get_loc(relation))
        distinct = len(heads) == len(tails) == 1 and heads != tails
        names[relation] = list(short_names(heads + tails).values()) if distinct else UNTYPED_ENDS
    return names
