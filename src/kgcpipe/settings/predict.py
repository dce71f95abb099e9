"""What to predict: the `predict` section of the config, and the options of `kgcpipe predict`."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PositiveInt, StringConstraints, model_validator

from kgcpipe.settings.base import Settings
from kgcpipe.settings.datasets import FileSettings

NAME_LISTS = ("candidates", "heads", "tails")
FILES = ("queries", *NAME_LISTS)


def _as_written(name: object) -> object:
    if not isinstance(name, str):
        raise ValueError("put the name in quotes, or YAML changes it, as it does 007 to 7")
    return name


# An unset shell variable must not turn a query into a wider one.
NameInGraph = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_written)
]


class PredictSettings(Settings):
    model: str | None = None  # the best on valid unless named
    head: NameInGraph | None = None
    relation: NameInGraph | None = None
    tail: NameInGraph | None = None
    queries: FileSettings | None = None
    candidates: FileSettings | None = None
    heads: FileSettings | None = None
    tails: FileSettings | None = None
    head_type: NameInGraph | None = None
    tail_type: NameInGraph | None = None
    k: PositiveInt = 50
    min_probability: float = Field(default=0.01, ge=0, le=1)
    include_known: bool = False
    include_excluded: bool = False
    search: PositiveInt | None = None  # queries asked of a whole relation; from the graph's size

    @model_validator(mode="after")
    def one_source_of_queries(self) -> Self:
        if self.queries and (self.head, self.relation, self.tail) != (None, None, None):
            raise ValueError("give either queries, or head, relation and tail")
        return self

    def input_files(self) -> list[Path]:
        return [file.path for name in FILES if (file := getattr(self, name))]
