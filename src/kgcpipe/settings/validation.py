"""Validation whose faults are one line, with the nearest valid name."""

import re
from collections.abc import Iterable
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from kgcpipe.errors import KgcError, did_you_mean, unknown


def validate[Model: BaseModel](
    model: type[Model], raw: Any, where: tuple[str, ...] = (), other_keys: Iterable[str] = ()
) -> Model:
    """Parse `raw`, which stands at `where` in the config beside `other_keys`."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        # A misspelt key often causes the other faults, so it goes first.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    first = faults[0]
    path, keys = _follow(model, first["loc"])
    name = ".".join([*where, *path])
    if first["type"] == "extra_forbidden":
        valid = [*keys, *(other_keys if len(path) == 1 else ())]
        raise KgcError(f"Unknown setting '{name}'{did_you_mean(path[-1], valid)}")
    alternatives = [fault for fault in faults if _follow(model, fault["loc"])[0] == path]
    if len(alternatives) == 1 and first["type"] == "literal_error":
        valid = re.findall(r"'([^']*)'", first["ctx"]["expected"])
        raise unknown(name, first["input"], valid)
    reasons = ", or ".join(fault["msg"].removeprefix("Value error, ") for fault in alternatives)
    given = "" if isinstance(first["input"], dict | list) else f" (got {first['input']!r})"
    raise KgcError(
        f"Bad setting '{name}': {reasons}{given}" if name else f"Bad settings: {reasons}"
    )


def _follow(annotation: Any, location: tuple[int | str, ...]) -> tuple[list[str], list[str]]:
    """The keys of `location`, less pydantic's union labels, and the valid keys beside the last."""
    path: list[str] = []
    keys: list[str] = []
    for part in location:
        for option in (annotation, *get_args(annotation)):
            if get_origin(option) in (dict, list):
                annotation = get_args(option)[-1]
                break
            if isinstance(option, type) and issubclass(option, BaseModel):
                keys = list(option.model_fields)
                field = option.model_fields.get(str(part))
                annotation = field.annotation if field else None
                break
        else:
            break
        path.append(str(part))
    return path, keys
