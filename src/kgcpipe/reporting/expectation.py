"""How many of the listed links to expect to be right, from the check on hidden facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

TOPS = (10, 50)
Z = 1.96  # standard deviations to either end of a 95% interval


@dataclass(frozen=True)
class Expectation:
    links: int
    right: float
    low: float
    high: float
    error: float  # the mean distance between these links' stated and corrected probabilities
    bins: pd.DataFrame  # those that the links fall in, with their number under `listed`


class NewLinks:
    """The new links of the predictions file, and what to expect of its best ones and of all."""

    def __init__(self, links: list[dict[str, Any]], bins: Sequence[Mapping[str, float]]) -> None:
        listed = (link for link in links if link["shortlist"])
        self.links = [link for link in listed if not (link.get("known") or link.get("cause"))]
        self.chances = [p for link in self.links if (p := link["probability"]) is not None]
        tops = {len(self.chances[:top]) for top in (*TOPS, None)} - {0}
        self.expectations = [expect(self.chances[:top], bins) for top in sorted(tops) if bins]


def expect(probabilities: Sequence[float], bins: Sequence[Mapping[str, float]]) -> Expectation:
    """Each link's odds are corrected by the factor that the check found in the nearest bin."""
    table = pd.DataFrame(bins).sort_values("stated", ascending=False)
    stated = np.clip(probabilities, 1e-4, 1 - 1e-4)
    nearest = np.abs(np.subtract.outer(stated, table["stated"].to_numpy())).argmin(axis=1)
    like = table.iloc[nearest]
    rate, low, high = (
        expit(logit(stated) + logit(like[column].to_numpy()) - logit(like["stated"].to_numpy()))
        for column in ("observed", "low", "high")
    )
    # The doubt about each bin, and the luck of the links at their rates, are independent.
    luck = Z**2 * rate @ (1 - rate)
    down, up = (
        np.sqrt(luck + (np.bincount(nearest, end - rate) ** 2).sum()) for end in (low, high)
    )
    return Expectation(
        links=len(rate),
        right=rate.sum(),
        low=max(rate.sum() - down, 0),
        high=min(rate.sum() + up, len(rate)),
        error=np.abs(stated - rate).mean(),
        bins=table.assign(listed=np.bincount(nearest, minlength=len(table))).query("listed > 0"),
    )
