"""The columns of an edge file, by their usual names and their first cells."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import product

from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.headers import (
    FileForm,
    Layout,
    Positions,
    Sample,
    first_named,
    free_keys,
    header_key,
)
from kgcpipe.datasets.meaning import DENIALS, DIRECTIONS, FALSE, SPLIT_WORDS, TRUE, are_flags, word
from kgcpipe.datasets.names import are_weights
from kgcpipe.settings.datasets import DatasetSettings


def _words(text: str) -> list[str]:
    return text.split()


# Ends come in pairs, so that a mail's `subject` is not taken beside `source` and `target`.
ENDS = [
    tuple(pair.split("/"))
    for pair in _words(
        ":startid/:endid head/tail subject/object headid/tailid subjectid/objectid "
        "headentity/tailentity source/target sourceid/targetid src/dst from/to node1/node2 "
        "entity1/entity2 _start/_end h/t s/o"
    )
]
# `predicate` comes before `relation`, which KGX files keep for the source's own term.
RELATIONS = _words(
    ":type predicate relation predicateid relationid metaedge relationship relationtype edgetype "
    "interaction rel _type type edge label r p"
)
VAGUE = ("interaction", "type", "edge", "label")  # may hold weights, truth or "Directed"
TRIPLE_LAYOUTS: list[Layout] = [
    {"head": head, "relation": relation, "tail": tail}
    for head, tail in ENDS
    for relation in RELATIONS
]
PAIR_LAYOUTS: list[Layout] = [{"head": head, "tail": tail} for head, tail in ENDS]

TYPE_WORDS = _words("type types category kind class entitytype nodetype")
_VAGUE_TYPES = _words(
    "{}label {}labels {}namespace {}table"
)  # `source_label` may be a display name
_SOURCES = _words(
    "primaryknowledgesource knowledgesource providedby source sources sourcedb datasource "
    "provenance database reference references publications"
)
_NEGATED = re.compile(
    r"(is|predicate|relation|edge)?"
    r"(negated|negation|negative|negate|neg|not|false|denied|refuted|absent|excluded)"
    r"(flag|status|sample|example|edge|triple)?"
)
_QUALIFIER = re.compile(r"(predicate|relation)?(qualifiers?|modifier)")
_TRUTH = re.compile(r"(is)?(true|truth|truthvalue|groundtruth|holds|exists)")
# These mean truth only when they hold yes and no, and the unsure ones need not even then.
_VAGUE_TRUTH = re.compile(
    r"(is|edge|link|triple|gold|true|truth)?"
    r"(labels?|class|y|ytrue|target|gold|correct|positive|fact|interaction|(true|or|false){2,3})"
)
_UNSURE = re.compile(
    r"(is)?(sign|polarity|value|status|outcome|result|valid|present|observed|asserted|assertion"
    r"|confirmed|verified|type|edge|link|answer|real|verdict|(sample|example|assertion)type"
    r"|.*(negat|truth|assertion).*)"
)
_SPLIT = re.compile(r"(data(set)?)?split|(is|in)(train|test)|(train|test)mask")
_VAGUE_SPLIT = re.compile(r"(data|sub)?set|partition|fold|phase|split.*")


def edge_form(settings: DatasetSettings) -> FileForm:
    given = settings.columns.model_dump(exclude_none=True) if settings.columns else {}
    if by := settings.split.by:
        given["date"] = int(by) if by.isdecimal() else by
    needs = ("head", "tail") if settings.relation else COLUMNS
    return FileForm(needs, TRIPLE_LAYOUTS, PAIR_LAYOUTS, given, partial(_complete, given, needs))


def _complete(
    given: Collection[str],
    needs: Sequence[str],
    header: Sequence[str],
    sample: Sample,
    found: Positions,
) -> Positions:
    if header and "relation" not in given:
        found = _relation(header, sample, found)
    if header and "head" in found and "tail" in found:
        types = _types(header, sample, found)
        found = found | {role: types[role] for role in types if role not in given}
    if "source" not in given and "head" in found:
        found = found | first_named("source", _SOURCES, free_keys(header, found))
    for place, cells in enumerate(sample):
        further = bool(header) or place >= len(needs)
        if further and place not in found.values():
            role = _role(header_key(header[place]) if header else None, cells)
            if role == "split" and role in given and not header:
                found = found | {f"unread {place + 1}": place}  # or it might be taken for an end
            elif role in ("split", "direction"):
                found = found | ({} if role in given or role in found else {role: place})
            elif role:  # any number of columns can deny a row
                found = found | {f"{role} {place + 1}": place}
    return found


def _relation(header: Sequence[str], sample: Sample, found: Positions) -> Positions:
    """Vague names count only over what looks like relations. Where several do, the later ones are
    there as rivals."""
    if "relation" not in found:
        return found
    key = header_key(header[found["relation"]])
    if key not in VAGUE and not (len(key) == 1 and are_weights(sample[found["relation"]])):
        return found
    found = {role: place for role, place in found.items() if role != "relation"}
    keys = free_keys(header, found)
    gephi = "type" in keys and _share(sample[keys["type"]], DIRECTIONS) == 1
    places = [keys[key] for key in [*VAGUE, "r", "p", *["kind"] * gephi] if key in keys]
    places = [place for place in places if holds_relations(sample[place]) or not sample[place]]
    if places and header_key(header[places[0]]) == "interaction":
        places = places[:1]
    return found | {f"rival {p + 1}" if p != places[0] else "relation": p for p in places}


def holds_relations(cells: Sequence[str]) -> bool:
    flags = are_flags(cells) or _share(cells, DIRECTIONS) == 1
    return any(cells) and not are_weights(cells) and not flags


def _types(header: Sequence[str], sample: Sample, found: Positions) -> Positions:
    """Columns named after the ends, as `x_type` beside `x_name`, or else any whole pair."""
    keys = free_keys(header, found)
    own = [header_key(header[found[end]]) for end in ("head", "tail")]
    bare = [re.sub(r"(id|name|index|entity|curie)$", "", key) for key in own]

    def named(stems: Sequence[str], forms: list[str]) -> Positions:
        types: Positions = {}
        for role, stem in zip(("head_type", "tail_type"), stems, strict=True):
            types |= first_named(role, [form.format(stem) for form in forms], keys) if stem else {}
        return types

    def coarse(end: str, place: int) -> bool:
        return all(sample[place]) and 3 * len(set(sample[place])) <= len(set(sample[found[end]]))

    after, before = ([form % kind for kind in TYPE_WORDS] for form in ("{}%s", "%s{}"))
    every = [own, bare, *ENDS, ("start", "end"), ("subj", "obj"), ("x", "y"), ("1", "2")]
    for forms, stems in product((after, before, _VAGUE_TYPES), every):
        types = named(stems, forms)
        if len(set(types.values())) == 2:
            if forms is not _VAGUE_TYPES or any(map(coarse, ("head", "tail"), types.values())):
                return types
        elif len(types) == 1 and forms is after and stems in (own, bare):
            return types
    return {}


def _role(key: str | None, cells: Sequence[str]) -> str | None:
    """What a further column says of its row. `key` is None where there is no header."""
    name = re.sub(r"^\w+:|\(.*\)|\W", "", key or "")  # as in `biolink:negated`, `true? (y/n)`
    flags = _share(cells, TRUE | FALSE) > 0.5
    splits = _share(cells, SPLIT_WORDS)
    if _SPLIT.fullmatch(name) or splits == 1 or (splits and _VAGUE_SPLIT.fullmatch(name)):
        return "split"
    if _share(cells, DIRECTIONS) == 1:
        return "direction"
    if _NEGATED.fullmatch(name):
        return "negated"
    if _QUALIFIER.fullmatch(name) or _share(cells, {"not"}) == 1:
        return "qualifier"
    if _TRUTH.fullmatch(name) or (flags and _VAGUE_TRUTH.fullmatch(name)):
        return "truth"
    signs = _share(cells, {"-1"}) > 0 and _share(cells, {"1", "-1"}) == 1
    # The first cells may be empty, or have other words beside those that deny.
    hinted = flags or not any(cells) or _share(cells, DENIALS) > 0
    named = hinted and (_UNSURE.fullmatch(name) or _VAGUE_TRUTH.fullmatch(name))
    unsure = named or signs or (flags and key is None) or _QUALIFIER.search(name)
    return "unsure" if unsure else None


def _share(cells: Iterable[str], words: Collection[str]) -> float:
    filled = Counter(cell for cell in cells if cell)
    return sum(n for cell, n in filled.items() if word(cell[:20]) in words) / max(filled.total(), 1)
