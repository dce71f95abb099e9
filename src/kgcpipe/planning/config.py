"""The whole config, validated before any job starts."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    PrivateAttr,
    StringConstraints,
    model_validator,
)

from kgcpipe.errors import KgcError
from kgcpipe.planning.plan import FB15K_237, KINDS, SIZES, ModelSettings, Plan
from kgcpipe.planning.studies import Study, StudySettings, builtin_studies
from kgcpipe.planning.variants import (
    RECIPES,
    STRUCTURE_KEYS,
    Layer,
    builtin_models,
    layers,
    lineage,
    merge,
)
from kgcpipe.settings.base import Name, Settings
from kgcpipe.settings.cluster import ClusterSettings
from kgcpipe.settings.datasets import DatasetSettings
from kgcpipe.settings.motifs import MOTIFS
from kgcpipe.settings.neural import Motifs, TrainSettings
from kgcpipe.settings.predict import PredictSettings
from kgcpipe.settings.rerank import RerankSettings
from kgcpipe.settings.validation import unknown, validate

DEFAULT_MODELS = (
    "frequency",
    "complex",
    "compgcn",
    "clgat",
    "se-kgc-attention",
    "se-kgc-replace",
    "se-kgc-concat",
    "rerank",
)

Where = tuple[str, ...]  # the keys that lead to a setting, for messages
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Distinct = AfterValidator(lambda values: list(dict.fromkeys(values)))


class TrainOverrides(TrainSettings):
    """Only the keys that the user gives override a model's own."""

    checkpoint_seconds: NonNegativeFloat = 120


class EvaluateSettings(Settings):
    hits: Annotated[list[PositiveInt], Distinct] = Field(default=[1, 3, 10])


class Config(Settings):
    datasets: dict[Name, DatasetSettings] = Field(default_factory=dict)
    models: Annotated[list[str], Field(min_length=1), Listed, Distinct] = Field(
        default=list(DEFAULT_MODELS)
    )
    variants: dict[Name, Layer] = Field(default_factory=dict)
    studies: dict[Name, StudySettings] = Field(default_factory=dict)
    seeds: Annotated[list[Seed], Field(min_length=1), Listed, Distinct] = Field(default=[0])
    recipe: Literal["fast", "paper"] = "fast"
    motifs: Motifs = Field(default=list(MOTIFS))
    train: TrainOverrides = TrainOverrides()
    evaluate: EvaluateSettings = EvaluateSettings()
    predict: PredictSettings = PredictSettings()
    cluster: ClusterSettings = ClusterSettings()
    device: Annotated[str, StringConstraints(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    mirror: str | None = None

    _plans: dict[str, Plan] = PrivateAttr(default_factory=dict)
    _studies: dict[str, Study] = PrivateAttr(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _fill_blanks(cls, raw: dict[str, Any]) -> dict[str, Any]:
        # YAML reads a key whose entries are all commented out as null.
        given = {key: v for key, v in raw.items() if v is not None or key not in cls.model_fields}
        return {"mirror": os.environ.get("KGCPIPE_MIRROR") or None, **given}

    @model_validator(mode="after")
    def _models_resolve(self) -> Self:
        for name in (*self.models, *self.variants):
            self.plan(name)
        for name in self.studies:
            self.study(name)
        return self

    @property
    def checkpoint_seconds(self) -> float:
        return self.train.checkpoint_seconds

    @property
    def model_names(self) -> list[str]:
        return list({**builtin_models(), **self.variants})

    @property
    def study_names(self) -> list[str]:
        return list(dict.fromkeys([*self.studies, *builtin_studies()]))

    def plan(self, model: str) -> Plan:
        if model not in self._plans:
            self._plans[model] = self._resolve(model)
        return self._plans[model]

    def study(self, name: str) -> Study:
        """A study of the user's, or else a built-in one."""
        if name not in self._studies:
            chosen = self.studies.get(name) or builtin_studies().get(name)
            if chosen is None:
                raise unknown("study", name, self.study_names)
            self._studies[name] = chosen.resolve(name, self._row_plan)
        return self._studies[name]

    def _row_plan(self, definition: Layer) -> Plan:
        return self._plan([*lineage(str(definition["extends"]), self.variants), definition], ())

    def _resolve(self, model: str, as_base: bool = False) -> Plan:
        return self._plan(lineage(model, self.variants), ("variants", model), as_base)

    def _plan(self, definitions: list[Layer], where: Where, as_base: bool = False) -> Plan:
        recipe = merge({"recipe": self.recipe}, *definitions)["recipe"]
        if recipe not in RECIPES:
            raise unknown(".".join([*where, "recipe"]), recipe, RECIPES)
        sizes = (*SIZES, FB15K_237) if recipe == "paper" else SIZES
        by_size = {size: self._settings(where, definitions, recipe, size) for size in sizes}
        reranking = [each for each in by_size.values() if isinstance(each, RerankSettings)]
        if as_base and reranking:
            raise KgcError(f"'{where[-1]}' re-ranks other models, so it cannot be a base itself")
        bases = dict.fromkeys(base for each in reranking for base in each.bases)
        return Plan(recipe, by_size, {base: self._resolve(base, as_base=True) for base in bases})

    def _settings(
        self, where: Where, definitions: list[Layer], recipe: str, size: str
    ) -> ModelSettings:
        raw = merge(*(part for each in definitions for part in layers(each, recipe, size)))
        kind = definitions[0].get("kind", "neural")
        if kind == "neural":
            overrides = self.train.model_dump(exclude_unset=True, exclude={"checkpoint_seconds"})
            if isinstance(raw.get("train", {}), dict):  # validation refuses anything else
                raw = merge(raw, {"train": overrides})
            features = raw.get("features")
            if isinstance(features, dict) and features.get("combine", "plain") != "plain":
                raw = merge({"features": {"motifs": self.motifs}}, raw)
        return validate(KINDS[kind], raw, where, STRUCTURE_KEYS)


def parse_config(raw: dict[str, Any]) -> Config:
    return validate(Config, raw)
