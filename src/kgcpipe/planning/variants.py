"""From a model's name to its layers of settings, through `extends`, recipes and sizes."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from kgcpipe.errors import KgcError
from kgcpipe.planning.plan import FB15K_237, SIZES
from kgcpipe.settings.validation import unknown

Layer = dict[str, Any]

RECIPES = ("fast", "paper")
STRUCTURE_KEYS = ("extends", "recipe", "recipes", "by_size")


@cache
def builtin_models() -> dict[str, Layer]:
    return yaml.safe_load(files(__package__).joinpath("builtin.yaml").read_text("utf-8"))


def lineage(name: str, variants: dict[str, Layer], seen: tuple[str, ...] = ()) -> list[Layer]:
    """The definitions that make up a model, oldest ancestor first.

    A variant with a built-in model's name adjusts that model, but not its built-in children.
    """
    builtin = builtin_models()
    if name in seen:
        raise KgcError(f"Variants extend each other in a circle: {' → '.join([*seen, name])}")
    if name in variants:
        parent = str(variants[name].get("extends", name))
        if parent != name:
            return [*lineage(parent, variants, (*seen, name)), variants[name]]
        if name not in builtin:
            raise KgcError(f"Variant '{name}' needs 'extends', the model that it starts from")
        return [*lineage(name, {}), variants[name]]
    if name not in builtin:
        raise unknown("model", name, [*builtin, *variants])
    own = builtin[name]
    return [*(lineage(own["extends"], {}) if "extends" in own else []), own]


def layers(definition: Layer, recipe: str, size: str) -> Iterator[Layer]:
    """The parts of one definition that apply, most general first."""
    yield {key: value for key, value in definition.items() if key not in STRUCTURE_KEYS}
    for key, chosen, valid in (
        ("by_size", size, (*SIZES, FB15K_237)),
        ("recipes", recipe, RECIPES),
    ):
        choices = definition.get(key, {})
        if not isinstance(choices, dict) or not all(isinstance(c, dict) for c in choices.values()):
            raise KgcError(f"'{key}' must map each of {', '.join(valid)} to settings")
        for name in choices.keys() - set(valid):
            raise unknown(f"key of {key}", name, valid)
        if chosen in choices:
            yield from layers(choices[chosen], recipe, size)


def merge(*parts: Layer) -> Layer:
    merged: Layer = {}
    for part in parts:
        for key, value in part.items():
            # YAML reads a section whose entries are all commented out as null.
            nested = isinstance(value, dict | None) and isinstance(merged.get(key), dict)
            merged[key] = merge(merged[key], value or {}) if nested else value
    return merged
