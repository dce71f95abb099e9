"""Knowledge graph completion: from a graph to result tables and explained new links."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgcpipe import errors as errors

if TYPE_CHECKING:
    from kgcpipe.fitting import fit as fit
    from kgcpipe.loading import load as load

__version__ = "0.1.0"

# Not lazy imports: `make gpu` runs on Python 3.12, where every module would then import them all.
_MODULES = {"fit": "kgcpipe.fitting", "load": "kgcpipe.loading"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'kgcpipe' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
