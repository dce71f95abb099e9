import numpy as np
import pandas as pd
import pytest

from kgcpipe.datasets.dates import order_dates
from kgcpipe.errors import KgcError
from tests.datasets.graphs import built, named, sides

BY_YEAR = {"by": "year"}
DATED = [(f"a{i % 9}", "r", f"b{i // 9}", 2000 + i // 10) for i in range(100)]


def triples(rows):
    return {row[:3] for row in rows}


def split(rows, **settings):
    return sides(triples(rows), dated=rows, split=BY_YEAR, **settings)


def test_the_latest_facts_are_held_out():
    assert split(DATED) == [triples(DATED[:80]), triples(DATED[80:90]), triples(DATED[90:])]
    summary = built(triples(DATED), dated=DATED, split=BY_YEAR)[1]
    assert "Valid begins with 2008, and test with 2009." in summary["notes"]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("target", [[], ["r"]])
def test_no_held_out_fact_is_older_than_a_trained_one(seed, target):
    years = np.random.default_rng(seed).integers(2 + 3 * seed, size=200).tolist()
    rows = [(f"a{i % 9}", "rs"[i % 2], f"b{i // 9}", year) for i, year in enumerate(years)]
    train, valid, test = (
        [row[3] for row in rows if row[:3] in side] for side in split(rows, target=target)
    )
    assert max(train) < min(valid) and max(valid) <= min(test)
    assert len(train) + len(valid) + len(test) == 200


def test_a_fact_dates_from_its_first_statement_and_blanks_are_train():
    again, mirror = (*DATED[-1][:3], 2001), ("b0", "r", "a0", 2009)
    blanks = [("a0", "r", "a1", None), ("a0", "r", "a2", ""), (*DATED[-2][:3], None)]
    rows = [*DATED, again, mirror, *blanks]
    dataset, summary = built(triples(rows), dated=rows, split=BY_YEAR)
    assert named(dataset.vocabulary, dataset.test) == triples(DATED[90:99])
    assert triples([again, mirror, *blanks[:2]]) <= named(dataset.vocabulary, dataset.train)
    assert (summary["undated"], summary["dated_by_twin"]) == (2, 1)


@pytest.mark.parametrize(
    ("years", "message"),
    [
        ([2000] * 100, "two different"),
        ([None] * 100, "two different"),
        ([0] * 99 + [1], "one fact"),
    ],
)
def test_too_few_dates_are_refused(years, message):
    with pytest.raises(KgcError, match=message):
        split([(*row[:3], year) for row, year in zip(DATED, years, strict=True)])


@pytest.mark.parametrize(
    "dates",
    [
        [-44, 999, 2001],
        ["-44", "999", "2001.0"],
        [2001.25, 2001.5, 2010.0],
        ["19991231", "2001", "20010503"],
        ["1066", "2001-05", "2001-05-03", "2001-05-03T10:00:00+02:00", "2001-05-03 09:00"],
        ["2001/01/02", "2001/02/01"],
        ["02.01.2001", "1.2.2001", "13.02.2001 10:30"],
        ["01/02/2001", "02/01/2001", "2/13/2001"],
        ["01/01/2001", "02/03/2002"],
        ["12.2000", "01.2001"],
        ["30 Dec 2000", "5-Jan-2001"],
        ["May 30, 2001", "August 5, 2001"],
        [999_999_999, 1_700_000_000],
        [pd.Timestamp("2001-01-02"), pd.Timestamp("2001-02-01")],
    ],
)
def test_dates_are_put_in_order(dates):
    ranks, spellings = order_dates(pd.Series([None, *dates[::-1], dates[0]]), "when")
    assert ranks.tolist() == [-1, *range(len(dates))[::-1], 0]
    assert len(spellings) == len(dates)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2001", "02/01/2001"], "the day or the month first"),
        (["2001", "2002", "soon"], "'when' has 'soon'"),
        (["13/01/2001", "14/01/2001", "01/13/2001"], "'01/13/2001'"),
        (["01/02/03"], "'01/02/03'"),
    ],
)
def test_doubtful_dates_are_refused(dates, message):
    with pytest.raises(KgcError, match=message):
        order_dates(pd.Series(dates), "when")
