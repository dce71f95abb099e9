"""What is measured on a graph: how it is split, which relations count, and what they entail."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from kgcpipe.settings.base import Settings


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | dict) else value


def _spelt_false(value: Any) -> Any:
    return False if value in ("false", "False") else value  # as `--config` gives it


class SplitSettings(Settings):
    valid: float = Field(default=0.1, gt=0, lt=1)
    test: float = Field(default=0.1, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)
    by: str | None = None  # a column of dates or years, whose latest facts are held out

    @model_validator(mode="after")
    def _leave_train(self) -> Self:
        if self.valid + self.test >= 1:
            raise ValueError("valid and test together must be less than 1")
        return self


class Inheritance(Settings):
    """A fact stays true when its end `by` moves from a tail of `along` to that tail's head."""

    along: str
    by: Literal["head", "tail"] = "head"
    reverse: bool = False  # from head to tail: with subclass_of, from a class to its parent


class RelationLogic(Settings):
    """What holds of one relation. What is left out is found from the data."""

    symmetric: bool | None = None
    inverse: Annotated[Literal[False] | str, BeforeValidator(_spelt_false)] | None = None
    transitive: bool | None = None
    acyclic: bool | None = None
    one_tail: bool | None = None  # for each head
    one_head: bool | None = None  # for each tail
    exclusive: bool | None = None  # it joins no pair that another relation joins
    inherited: Annotated[list[Inheritance], BeforeValidator(_listed)] | None = None


class MeasuringSettings(Settings):
    split: SplitSettings = SplitSettings()
    target: Annotated[list[str], BeforeValidator(_listed)] = Field(default=[])  # none: all
    logic: dict[str, RelationLogic] = Field(default={})
