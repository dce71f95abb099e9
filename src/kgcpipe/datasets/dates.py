"""The split by date: the latest facts are test, and those before them valid."""

from typing import Any

import numpy as np
import pandas as pd

from kgcpipe.datasets.counts import Mask, TripleIndex
from kgcpipe.datasets.graph import COLUMNS, Graph, Ids
from kgcpipe.datasets.split import TEST, TRAIN, VALID, Lots
from kgcpipe.errors import KgcError
from kgcpipe.settings.measuring import SplitSettings

# Tried after numbers and ISO 8601, with spaces between the parts and no time of day.
FORMATS = ["%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y"]
FORMATS += ["%m %Y", "%b %Y", "%B %Y"]
BLANKS = ("", "na", "n/a", "nan", "nat", "none", "null", "unknown", "-", "?", r"\n")


def split_by_date(
    graph: Graph,
    facts: pd.DataFrame,
    groups: Ids,
    lots: Lots,
    wanted: Mask,
    settings: SplitSettings,
) -> tuple[Ids, dict[str, Any]]:
    """The side of each triple, and what the summary says of it.

    A fact dates from the first time that it or a twin is stated. The cuts fall between dates, as
    near to the shares of the `wanted` triples as they can. What has no date is train.
    """
    facts = facts[~facts["denied"]]
    ranks, spellings = order_dates(facts["date"], str(settings.by))
    rows = TripleIndex(graph).find(*facts[list(COLUMNS)].to_numpy(np.int64).T)
    undated = len(spellings)
    own, first = np.full(len(groups), undated), np.full(len(lots), undated)
    np.minimum.at(own, rows[ranks >= 0], ranks[ranks >= 0])
    np.minimum.at(first, groups, own)
    dates = np.where(first < undated, first, -1)[groups]

    distinct, counts = np.unique(dates[wanted], return_counts=True)
    later = 1 - (counts.cumsum() - counts) / counts.sum()  # the share from each date on

    def cut(share: float, after: int) -> int:
        return after + 1 + int(np.abs(later[after + 1 :] - share).argmin())

    oldest = int(distinct[0] < 0)
    if len(distinct) < oldest + 2:
        raise KgcError(
            f"Cannot split by '{settings.by}': the facts to measure need at least two different "
            "dates. Name another column, or leave `split.by` out."
        )
    held = cut(settings.valid + settings.test, oldest)
    sides = np.where(dates >= distinct[held], VALID, TRAIN)
    if held + 1 < len(distinct):
        sides[dates >= distinct[cut(settings.test, held)]] = TEST
    else:  # valid and test share the last date
        last = np.unique(lots[groups[wanted & (sides == VALID)]])
        if len(last) < 2:
            raise KgcError(f"Cannot split by '{settings.by}': the last date has only one fact.")
        share = settings.test / (settings.valid + settings.test)
        bound = last[np.clip(round(share * len(last)), 1, len(last) - 1)]
        sides[(sides == VALID) & ((lots[groups] < bound) | (dates > distinct[held]))] = TEST

    return sides, {
        "split": "by date",
        "valid_from": spellings[dates[sides == VALID].min()],
        "test_from": spellings[dates[sides == TEST].min()],
        "undated": int((dates < 0).sum()),
        "dated_by_twin": int(((sides == TRAIN) & (own >= distinct[held]) & (own < undated)).sum()),
    }


def order_dates(dates: pd.Series, column: str) -> tuple[Ids, list[str]]:
    """Each date's rank from the oldest, or -1 for a blank, and a spelling for each rank."""
    codes, distinct = pd.factorize(dates)
    texts = pd.Series(distinct.astype(str)).str.strip().str.removesuffix(".0")
    texts = texts[~texts.str.lower().isin(BLANKS)]
    ranks = _ranks(texts, column)
    spellings = texts.groupby(ranks).first().tolist()
    by_code = ranks.reindex(range(len(distinct) + 1), fill_value=0).to_numpy(np.int64)
    return by_code[codes] - 1, spellings


def _ranks(texts: pd.Series, column: str) -> pd.Series:
    """From 1. One reading must fit all the texts, and no other may put them in another order."""
    numbers = pd.to_numeric(texts.mask(texts.str.fullmatch(r"\d\d?\.\d{4}")), errors="coerce")
    iso = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    days = texts.str.replace(r"[ T]\d\d?:\d\d.*", "", regex=True)
    days = days.str.replace(r"[-/., ]+", " ", regex=True)
    # Years beside 20010503 are dates, but 2001.5 is a number.
    plain = [numbers] if texts.str.fullmatch(r"-?\d+\.\d+").any() else [iso, numbers]
    readings = [reading for reading in [*plain, iso] if reading.notna().all()][:1]
    readings = readings or [pd.to_datetime(days, format=f, errors="coerce") for f in FORMATS]
    orders = [reading.rank(method="dense") for reading in readings if reading.notna().all()]
    if not orders:
        best = max([iso, numbers, *readings], key=lambda reading: reading.count())
        raise KgcError(
            f"Column '{column}' has '{texts[best.isna()].iloc[0]}', which cannot be read as a date "
            "like the others. Write dates as 2001-12-31, or give years."
        )
    if not all(order.equals(orders[0]) for order in orders):
        raise KgcError(
            f"Dates such as '{texts.iloc[0]}' in column '{column}' may have the day or the month "
            "first. Write them as 2001-12-31."
        )
    return orders[0]
