"""The base of all settings."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

# Names become folder names.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]


class Settings(BaseModel):
    """Immutable, with unknown keys refused. Strings coerce, as `--config` gives '3' for 3."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )
