"""What to predict: the `predict` section of the config, and the options of `kgcpipe predict`."""

from pathlib import Path
from typing import Self

from pydantic import PositiveInt, model_validator

from kgcpipe.settings.base import Settings


class PredictSettings(Settings):
    model: str | None = None  # the best on valid unless named
    head: str | None = None
    relation: str | None = None
    tail: str | None = None
    queries: Path | None = None
    candidates: Path | None = None
    k: PositiveInt = 50
    include_known: bool = False
    search: PositiveInt | None = None  # queries asked of a whole relation; from the graph's size

    @model_validator(mode="after")
    def one_source_of_queries(self) -> Self:
        if self.queries and (self.head, self.relation, self.tail) != (None, None, None):
            raise ValueError("give either queries, or head, relation and tail")
        return self

    def input_files(self) -> list[Path]:
        return [path for path in (self.queries, self.candidates) if path]
