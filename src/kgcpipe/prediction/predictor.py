"""What `kgcpipe.load` returns. The workflow and `kgcpipe predict` call it too."""

import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from kgcpipe.datasets.dataset import SPLITS, load_dataset
from kgcpipe.datasets.graph import COLUMNS, Ids
from kgcpipe.errors import KgcError
from kgcpipe.machine import limit_threads
from kgcpipe.prediction import search as find
from kgcpipe.prediction.cache import cache_folder, keep_path_statistics, kept_calibration
from kgcpipe.prediction.calibration import Calibration, calibrate
from kgcpipe.prediction.choice import saw_valid
from kgcpipe.prediction.demand import Demand
from kgcpipe.prediction.ensemble import Ensemble, in_split
from kgcpipe.prediction.export import PATH_SEPARATOR
from kgcpipe.prediction.names import OPEN, entity_ids
from kgcpipe.prediction.request import _query_ids as query_ids
from kgcpipe.prediction.signals import Signals
from kgcpipe.runs.folder import read_record, read_tensors
from kgcpipe.runs.scorers import load_scorer

logger = logging.getLogger(__name__)

MOST_LINKS = 1_000_000


class Predictor:
    """One model on one graph. With several seeds, their scores are averaged."""

    def __init__(self, run_folders: Sequence[Path], threads: int | None = None) -> None:
        self.folders = list(run_folders)
        self.records = [read_record(folder) for folder in self.folders]
        self.name: str = self.records[0].get("model", self.records[0]["kind"])
        self.dataset = load_dataset(self.folders[0])
        # Named now: the folder may be written again while this model is in memory.
        self._cache = cache_folder(self.folders)
        self._ensemble = Ensemble([load_scorer(folder) for folder in self.folders], self.dataset)
        self._threads = threads
        if threads:
            limit_threads(threads)

    def __repr__(self) -> str:
        return f"<Predictor {self.name!r}, seeds {[record['seed'] for record in self.records]}>"

    def predict(
        self,
        head: str | None = None,
        relation: str | None = None,
        tail: str | None = None,
        k: int | None = 10,
        *,
        include_known: bool = False,
        candidates: Iterable[str] | None = None,
        explain: bool = False,
        search: int | None = None,
    ) -> pd.DataFrame:
        """The k best new links that fit what is given: head, relation, tail, score.

        An open relation stands for each relation in turn, with k links for each.

        k: None for every entity.
        include_known: also rank known triples and self-loops.
        candidates: the names allowed at the open end; for a whole relation, at one end at least.
        explain: add probability, evidence, display names and the agreement of seeds.
        search: how many queries to ask of a whole relation.
        """
        query = pd.DataFrame([(head, relation, tail)], columns=COLUMNS, dtype=object)
        links = self.predict_many(
            query,
            k,
            include_known=include_known,
            candidates=candidates,
            explain=explain,
            search=search,
        )
        return links.drop(columns="query")

    def predict_many(
        self,
        queries: pd.DataFrame,
        k: int | None = 10,
        *,
        include_known: bool = False,
        candidates: Iterable[str] | None = None,
        explain: bool = False,
        search: int | None = None,
    ) -> pd.DataFrame:
        """`predict` for each row of head, relation and tail, of which any may be missing or "".

        The column `query` holds the index of the row that a link answers.
        """
        if queries.empty or not set(COLUMNS) & set(queries):
            raise KgcError("The queries need a row, and a column named head, relation or tail.")
        ids = query_ids(self.dataset, queries.reindex(columns=COLUMNS))
        # An open relation becomes one query for each relation.
        repeats = np.where(ids[:, 1] == OPEN, self.dataset.num_relations, 1)
        allowed = self._allowed(candidates)
        self._check_size(ids, repeats, k, len(allowed), include_known, search)
        ids, rows = ids.repeat(repeats, axis=0), np.arange(len(ids)).repeat(repeats)
        open_rows = np.flatnonzero(ids[:, 1] == OPEN)
        ids[open_rows, 1] = np.arange(len(open_rows)) % self.dataset.num_relations

        found = self._find(ids, k or len(allowed), allowed, include_known, search)
        links = find.Found(*map(np.concatenate, zip(*found, strict=True)))
        heads, relations, tails = links.triples.T
        columns = {
            "head": self.dataset.entities[heads],
            "relation": self.dataset.relations[relations],
            "tail": self.dataset.entities[tails],
            "score": links.scores,
        }
        if explain:
            columns |= self._explain(links, include_known or bool(np.isnan(links.votes).any()))
        columns["query"] = queries.index[rows.repeat([len(each.triples) for each in found])]
        return pd.DataFrame(columns)

    def embeddings(self, of: str = "entities") -> pd.DataFrame:
        """A row for each of the "entities" or "relations", by name, from the first seed."""
        if of not in ("entities", "relations"):
            raise KgcError(f"Embeddings are of 'entities' or 'relations', not of {of!r}.")
        key = "entity_vectors" if of == "entities" else "relation_vectors"
        vectors = read_tensors(self.folders[0], (key,)).get(key)
        if vectors is None:
            raise KgcError(f"{self.name} has no embeddings. Name a neural model, such as complex.")
        names = getattr(self.dataset, of)
        return pd.DataFrame(vectors[: len(names)], index=names.rename("name"))

    @cached_property
    def calibration(self) -> Calibration:
        if saw_valid(self.records[0]["fitted_on"]):
            return Calibration(unfitted_because="the model was fitted on valid")
        return kept_calibration(self._cache, lambda: calibrate(self._ensemble, self._demand))

    @cached_property
    def _demand(self) -> Demand:
        return Demand(self.dataset)

    @cached_property
    def _signals(self) -> Signals:
        return Signals(self._ensemble, self._demand, self.calibration.sharpness)

    @cached_property
    def _path_statistics(self) -> Path:
        if self.records[0]["kind"] == "rerank":
            return self.folders[0]
        keep_path_statistics(self._cache, self._threads)
        return self._cache

    def _allowed(self, candidates: Iterable[str] | None) -> Ids:
        if candidates is None:
            return np.arange(self.dataset.num_entities)
        ids = entity_ids(self.dataset, [candidates] if isinstance(candidates, str) else candidates)
        if (ids == OPEN).all():
            raise KgcError("The list of candidates is empty.")
        return np.unique(ids[ids != OPEN])

    def _check_size(
        self,
        ids: Ids,
        repeats: Ids,
        k: int | None,
        allowed: int,
        include_known: bool,
        search: int | None,
    ) -> None:
        for name, number in (("k", k), ("search", search)):
            if number is not None and (not isinstance(number, int | np.integer) or number < 1):
                raise KgcError(f"{name} must be a whole number from 1 up, not {number!r}.")
        open_ends = (ids[:, [0, 2]] == OPEN).sum(axis=1)
        if (open_ends == 2).any() and (k is None or include_known):
            raise KgcError("To rank every entity or known triples, give a head or a tail.")
        links = np.array([1, min(k or allowed, allowed), k or 0], float)[open_ends] @ repeats
        if links > MOST_LINKS:
            raise KgcError(
                f"That asks for {links:,.0f} links, and the limit is {MOST_LINKS:,}. "
                "Lower k, or ask fewer queries at a time."
            )

    def _find(
        self, ids: Ids, k: int, allowed: Ids, include_known: bool, search: int | None
    ) -> list[find.Found]:
        open_ends = (ids[:, [0, 2]] == OPEN).sum(axis=1)
        given, single, whole = (np.flatnonzero(open_ends == count) for count in range(3))
        forward = np.where(ids[single, :1] == OPEN, self._ensemble.flip(ids[single]), ids[single])
        found = find.score_triples(self._ensemble, ids[given])
        found += find.answer_questions(self._ensemble, forward[:, :2], k, allowed, include_known)
        budget = search or find.default_budget(self.dataset.num_relations, k)
        if len(whole):  # the bar starts a thread, which a single query can do without
            found += [
                find.search_relation(self._signals, self.calibration, relation, k, budget, allowed)
                for relation in tqdm(ids[whole, 1], "Relations", delay=5, disable=None, leave=False)
            ]
        return [found[place] for place in np.argsort(np.concatenate([given, single, whole]))]

    def _explain(self, links: find.Found, mark_known: bool) -> dict[str, object]:
        from kgcpipe.evidence.explain import explain_links

        dataset, triples = self.dataset, links.triples
        log_odds, missing = links.log_odds.copy(), np.isnan(links.log_odds)
        if reason := self.calibration.unfitted_because:
            logger.warning("There are no probabilities, since %s.", reason)
        elif missing.any():
            ends = triples[missing], self._ensemble.flip(triples[missing])
            near, far = (self._signals.of_links(end).mean(axis=0) for end in ends)
            log_odds[missing] = self.calibration.log_odds(near, far)
        known = np.select([in_split(dataset, split, triples) for split in SPLITS], SPLITS, "")
        log_odds[known == "train"] = np.nan
        paths = explain_links(dataset, triples, run_folder=self._path_statistics)
        evidence = [PATH_SEPARATOR.join(path.text(dataset) for path in each) for each in paths]
        columns: dict[str, object] = {
            "probability": self.calibration.probability(log_odds).round(4),
            "evidence": pd.array(evidence, dtype=str),
            "head_label": dataset.labels[triples[:, 0]],
            "tail_label": dataset.labels[triples[:, 2]],
        }
        if len(self.folders) > 1:
            columns["seeds_agree"] = pd.array(links.votes, dtype="Int64")
        return columns | {"known": known} if mark_known else columns
