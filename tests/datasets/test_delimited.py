import bz2
import csv
import gzip
import random

import pyarrow as pa
import pytest

from kgcpipe.datasets import delimited, limits, reading
from kgcpipe.datasets.edge_columns import edge_form
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings
from tests.datasets.forms import HEADER, text

TRIPLES = [
    ("Renée", "plays for", "Lyon, Rhône"),
    ("None", "plays for", "Lyon, Rhône"),
    ("01", "plays for", "東京"),
    ("1", "coaches", "Renée"),
    ("NaN", "coaches", "1.0"),
    ("#tag", "coaches", 'the "Wall"'),
    ("=1+1", "plays for", "東京"),
]
BODY = text(TRIPLES)
CSV = text([HEADER, *TRIPLES])
SAME = {
    "header": CSV,
    "no header": BODY,
    "tabs": text(TRIPLES, "\t"),
    "tabs without quoting": "\n".join(map("\t".join, TRIPLES)),
    "pipes": text([HEADER, *TRIPLES], "|"),
    "spaces": text(TRIPLES, " ", quoting=csv.QUOTE_ALL),
    "spreadsheet": "\ufeff"
    + text([("Source ", " Metaedge", "TARGET"), *TRIPLES[:2], [""] * 3, *TRIPLES[2:]], ";", "\r\n"),
    "quoted after a byte order mark": "\ufeff" + text([HEADER, *TRIPLES], quoting=csv.QUOTE_ALL),
    "old Mac line ends": text([HEADER, *TRIPLES], end="\r"),
    "blank lines": "\n \n" + CSV + "\n  \n,,\n",
    "titles": "Club export\nMade on,3 May,by us\n\n" + CSV,
    "title and no header": "Club export\n\n" + BODY,
    "comments": "# head relation tail\n" + BODY + "# end\n",
    "commented header": "#" + CSV,
    "separator line": "sep=;\n" + text(TRIPLES, ";"),
    "empty last column": text([(*row, "") for row in TRIPLES]),
    "empty first column": text([("", *row) for row in TRIPLES]),
    "delimiter after data only": text([HEADER, *[(*row, "") for row in TRIPLES]]),
    "empty cells left out": text([(*HEADER, "note"), *TRIPLES]),
    "note of two lines": text([(*HEADER, "note"), *[(*row, "a, b\nc") for row in TRIPLES]]),
    "joined files": text([HEADER, *TRIPLES[:3], HEADER, *TRIPLES[3:]]),
    "neo4j": text([(":START_ID", ":END_ID", ":TYPE"), *[(h, t, r) for h, r, t in TRIPLES]]),
    "kgx": text(
        [
            ("from", "object", "relation", "to", "predicate", "subject"),
            *[("x", t, "y", "z", r, h) for h, r, t in TRIPLES],
        ],
        "\t",
    ),
    "mail with a subject": text(
        [("subject", "source", "type", "target"), *[("Hi", *row) for row in TRIPLES]]
    ),
    "twins": CSV + ' Rene\u0301e\u200b,plays\xa0for ,"Lyon, Rhône\xa0"\n',
}


@pytest.mark.parametrize("form", SAME)
def test_saved_forms_give_the_same_triples(form, write, read):
    assert read(write(SAME[form])) == sorted(TRIPLES)


@pytest.mark.parametrize(
    ("ending", "pack"),
    [("GZ", gzip.compress), ("bz2", bz2.compress), ("zst", lambda b: pa.compress(b, "zstd", True))],
)
def test_packed_files_under_any_extension(ending, pack, write, read):
    content = SAME["tabs"].encode()
    packed = pack(content[:20]) + pack(content[20:])
    assert read(write(packed, f"net.SIF.{ending}")) == sorted(TRIPLES)
    with pytest.raises(KgcError, match="Cannot read"):
        read(write(packed[:-9], f"net.{ending}"))


def test_a_long_cell_in_an_unused_column(write, read, monkeypatch):
    path, limit = write(f"s,p,o,note\na,r,b,{'x' * 3_000_000}\n"), csv.field_size_limit()
    assert read(path) == [("a", "r", "b")]
    assert csv.field_size_limit() == limit
    monkeypatch.setattr(limits, "MAX_LINE_LENGTH", 1000)
    with pytest.raises(KgcError, match="limit of 1,000 bytes in a line"):
        read(path)


REFUSED = {
    "empty": ("\n", "is empty"),
    "header only": ("head,relation,tail\n", "a header but no triples"),
    "two columns": ("a\tb c, d\nb\tc d, e\n", "has 2 columns"),
    "four columns": ("a,r,b,0.5\nb,r,c,0.2\n", "has 4 columns.*`columns"),
    "empty cell": ("s,p,o\n\na,r,b\nb, ,c\n", "line 4: column 'p'.* is empty"),
    "line after a long cell": ('s,p,o,n\na,r,b,"x\ny"\n,r,c,\n', "line 4: column 's'"),
    "footer": (CSV + "Total,7\n", "line 9: column 'tail' is empty"),
    "broken first row": ("a r b\nb\tr\tc\nc\tr\ta\n", "line 1: column 2 is empty"),
    "unquoted comma": (CSV + "a,r,Lyon, Rhône\n", "line 9 has 4 cells, not 3"),
    "spill into notes": ("s,p,o,n\na,r,b,\nb,r,c,\nc,r,Lyon, Rhône,\n", "line 4 has 5 cells"),
    "row names of R": ("s p o\n1 a r b\n2 b r c\n", "line 2 has 4 cells"),
    "open quote": ('a\tr\tb\n"b\tr\tc\nc\tr\ta\n', "line 2: .*`quotes: false`"),
    "two stray quotes": ('a\tr\tb\nb\tr\t"c\nc\tr\t5"\na\tr\tc\n', "line 2: .*runs on to line 3"),
    "stray quotes in notes": ('s,p,o,n\na,r,b,"x\nb,r,c,5"\nc,r,a,y\n', "line 2: .*runs on"),
    "line break in a name": (CSV + 'a,r,"b\nc"\n', "line 9: .*line break"),
    "control character": (CSV + "a,r,\x1b[0m\n", "line 9: .*control character"),
    "long name": (CSV + f"a,r,{'b' * 2001}\n", "line 9: .*2,000 characters"),
    "unknown header": ("who,does,what\n" + BODY, "looks like a header.*`columns"),
    "unknown header that recurs": ("Renée,edge kind,club\n" + BODY, "looks like a header"),
    "header of pandas": ("0,1,2\n" + BODY * 20, "looks like a header"),
    "sorted file": (text([*TRIPLES[:3], HEADER, *TRIPLES[3:]]), "line 4: .*header, but line 1"),
    "late header": (BODY * 20 + "head,relation,tail\n", "line 141: .*header among the data"),
    "joined in other orders": (CSV + "tail,relation,head\n", "line 9: .*header among the data"),
    "column twice": ("head,relation,tail,tail\na,r,b,c\n", "several columns named 'tail'"),
    "type and label": ("Source,Target,Type,Label\na,b,q,r\n", "could be the relation"),
    "relation last": (text([(h, t, r) for h, r, t in TRIPLES]), "relation: 3, tail: 2"),
    "two delimiters": ("a,b;r,s;c\nd,b;r,s;e\n", "Set `delimiter"),
    "windows-1252": ("Renée,r,b\n".encode("cp1252"), "not utf-8 text.*`encoding"),
    "utf-16": (CSV.encode("utf-16"), "not utf-8 text.*`encoding"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_doubtful_files_are_refused_with_the_cause(form, write, read):
    content, message = REFUSED[form]
    with pytest.raises(KgcError, match=message):
        read(write(content))


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("who,does,what\n" + BODY, {"header": True}),
        ("Clubs,,\nwho,does,what\n" + BODY, {"header": True}),
        (
            "who,does,what\n" + BODY,
            {"columns": {"head": "who", "relation": "does", "tail": "What"}},
        ),
        ("x_name,relation,y_name\n" + BODY, {"columns": {"head": "x_name", "tail": 3}}),
        ("tail,relation,head\n" + BODY, {"columns": {"head": 1, "relation": 2, "tail": 3}}),
        (
            text([(t, "x", h, r) for h, r, t in TRIPLES]),
            {"columns": {"head": "3", "relation": "4", "tail": "1"}},
        ),
        (text(TRIPLES, "~"), {"delimiter": "~"}),
        (SAME["tabs"].encode("utf-16"), {"encoding": "utf-16", "delimiter": "tab"}),
    ],
)
def test_settings_settle_a_doubt(content, settings, write, read):
    assert read(write(content), **settings) == sorted(TRIPLES)


def test_quotes_and_headers_can_be_data(write, read):
    path = write('subject\ttype\tobject\n"Al" Y\ttype\t"b\n')
    assert read(path, quotes=False, header=False) == [
        ('"Al" Y', "type", '"b'),
        ("subject", "type", "object"),
    ]


@pytest.mark.parametrize("tail", ["thing", 4])
def test_a_missing_column_lists_those_there_are(tail, write, read):
    with pytest.raises(KgcError, match="it has 'head', 'relation', 'tail'"):
        read(write(CSV), columns={"tail": tail})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("edges.xlsx", b"PK", "xlsx files are not read"),
        ("edges.jsonl", b'{"h": "a", "r": "b", "t": "c"}\n', "jsonl files are not read"),
        ("edges.csv.gz", gzip.compress(CSV.encode())[:-9], "Cannot read .*edges.csv.gz"),
        ("edges.csv.gz", CSV, "Cannot read .*edges.csv.gz"),
    ],
    ids=["xlsx", "jsonl", "cut off", "unpacked"],
)
def test_other_formats_are_named(name, content, message, write, read):
    with pytest.raises(KgcError, match=message):
        read(write(content, name))


@pytest.mark.parametrize(
    ("module", "limit", "value", "what"),
    [
        (limits, "MAX_ROWS", 50, "lines"),
        (limits, "MAX_BYTES", 900, "bytes"),
        (reading, "MAX_ENTITIES", 5, "entities"),
        (reading, "MAX_RELATIONS", 1, "relations"),
    ],
)
def test_limits_count_what_is_unpacked(module, limit, value, what, write, read, monkeypatch):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(KgcError, match=f"limit of {value} {what}"):
        read(write(gzip.compress(BODY.encode() * 20), "edges.gz"))


@pytest.mark.parametrize("seed", range(20))
def test_what_the_csv_module_writes_is_read_back(seed, write, read, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_CELLS", 20)
    rng = random.Random(seed)
    names = ["".join([rng.choice("#a0"), *rng.choices(' ,;|"é', k=3), "z"]) for _ in range(30)]
    triples = [tuple(rng.choices(names, k=3)) for _ in range(150)]
    content = text([HEADER, *triples], rng.choice("\t,;|"), rng.choice(["\n", "\r\n"]))
    assert read(write(content)) == sorted(set(triples))


@pytest.mark.parametrize("seed", range(10))
def test_cutting_plain_lines_agrees_with_parsing_them(seed, write, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_CELLS", 20)
    rng = random.Random(seed)
    odd = ['a,r,"b,c","x\ny"', "", ",,,", "# note", " #a,r,b,", "a,r,b", "a,r,b,,", " a, r,é ,"]
    lines = [rng.choice(odd) if rng.random() < 0.1 else f"a{i},r,b,n" for i in range(300)]
    path = write(rng.choice(["\n", "\r\n", "\r"]).join(["s,p,o,note", *lines]))

    def read():
        settings = DatasetSettings(path=path)
        sheet = delimited.read_delimited(settings, edge_form(settings))
        return sheet.cells.astype(str).to_dict(), [*sheet.hashed_lines], sheet.skipped_lines

    quick = read()
    monkeypatch.setattr(delimited._RowSource, "plain", lambda *arguments: None)
    monkeypatch.setattr(delimited, "BATCH_CELLS", 10_000)
    assert quick == read()


@pytest.mark.parametrize("seed", range(10))
def test_noise_is_read_or_refused_without_a_crash(seed, write, read):
    rng = random.Random(seed)
    pieces = [*'ab,,;\t\t"\n\n\r #\0é', "head", "relation", "tail", "a,r,b\n", "s,p,o\n"]
    for _ in range(20):
        content = "".join(rng.choices(pieces, k=rng.randrange(12)))
        try:
            triples = read(write(content), header=rng.choice([None, True, False]))
        except KgcError:
            continue
        assert all(name and name in content for triple in triples for name in triple)
