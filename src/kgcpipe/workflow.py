"""Where the workflow's files are: inside the installed package, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "packaged" if (_PACKAGE / "packaged").is_dir() else _PACKAGE.parents[1]

SNAKEFILE = str(_ROOT / "Snakefile")
PROFILES = _ROOT / "workflow" / "profiles"
