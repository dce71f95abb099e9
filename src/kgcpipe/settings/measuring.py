"""What is measured on a graph: how it is split, and which relations count."""

from typing import Self

from pydantic import Field, model_validator

from kgcpipe.settings.base import Settings


class SplitSettings(Settings):
    valid: float = Field(default=0.1, gt=0, lt=1)
    test: float = Field(default=0.1, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _leave_train(self) -> Self:
        if self.valid + self.test >= 1:
            raise ValueError("valid and test together must be less than 1")
        return self


class MeasuringSettings(Settings):
    split: SplitSettings = SplitSettings()
