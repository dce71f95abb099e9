"""Optional compilation of the small functions that pass over large tensors.

Only pointwise work and reductions are compiled. That keeps compile time short, and results
repeatable: compiled scatters add in whatever order the threads arrive.
"""

import logging
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import torch

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

log = logging.getLogger(__name__)

MIN_ELEMENTS = 2**18  # below this, compiling costs more than it ever saves
_enabled = False


def set_fusion(enabled: bool) -> bool:
    """Returns whether fusion was on. It turns itself off where there is no working compiler."""
    global _enabled
    before, _enabled = _enabled, enabled
    return before


def fusable(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run `function` compiled while fusion is on and an argument is large."""

    @cache
    def compiled() -> Callable[Arguments, Result]:
        torch._dynamo.config.recompile_limit = 64  # one version for each shape it is used at
        return torch.compile(function, dynamic=False)

    def is_large(argument: Any) -> bool:
        return isinstance(argument, torch.Tensor) and argument.numel() >= MIN_ELEMENTS

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if _enabled and any(map(is_large, args)):
            run = compiled()
            try:
                return run(*args, **kwargs)
            except torch._dynamo.exc.BackendCompilerFailed as error:
                log.warning("Training without compilation: %s", str(error).splitlines()[0])
                set_fusion(False)
        return function(*args, **kwargs)

    return call
