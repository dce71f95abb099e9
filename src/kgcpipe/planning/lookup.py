"""From a fingerprint in a path back to the settings that it stands for."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from kgcpipe.errors import KgcError
from kgcpipe.planning.config import Config
from kgcpipe.planning.plan import Plan


class NamedPlan(NamedTuple):
    name: str
    plan: Plan


def plan_finder(config: Config) -> Callable[[str, int], NamedPlan]:
    """A function from fingerprint and seed to the first model or study row that has them.

    Each search goes on where the last one stopped, so the built-in studies are resolved only when
    no model fits, and no plan is fingerprinted twice.
    """
    found: dict[str, NamedPlan] = {}
    searches: dict[int, Iterator[NamedPlan]] = {}

    def find(fingerprint: str, seed: int) -> NamedPlan:
        search = searches.setdefault(seed, _named_plans(config))
        while (key := f"{fingerprint}-{seed}") not in found:
            named = next(search, None)
            if named is None:
                raise KgcError(f"No model of the present config has the fingerprint {fingerprint}.")
            found.setdefault(f"{named.plan.fingerprint(seed)}-{seed}", named)
        return found[key]

    return find


def _named_plans(config: Config) -> Iterator[NamedPlan]:
    # The user's own are known to be valid. A built-in one that nobody asked for may clash with
    # the top-level `train`, which must not stop the search.
    for model in dict.fromkeys([*config.models, *config.model_names]):
        with suppress(KgcError):
            yield NamedPlan(model, config.plan(model))
    for study in config.study_names:
        with suppress(KgcError):
            for label, plan in config.study(study).plans.items():
                yield NamedPlan(f"{study} ({label})", plan)
