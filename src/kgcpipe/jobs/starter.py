"""The config that `kgcpipe init` writes."""

import re
from pathlib import Path
from typing import Any

import yaml

from kgcpipe.datasets.build import preview
from kgcpipe.errors import KgcError
from kgcpipe.files import atomic_path
from kgcpipe.planning.config import parse_config

CONFIG = Path("config.yaml")

TEMPLATE = """\
# `kgcpipe run` reads this file.
{datasets}
# `frequency` only counts, and shows whether the others learned anything. `complex` is a quick and
# strong embedding model, and `rerank` improves on it with the paths around each link.
# Slower, and also built in: compgcn, clgat, se-kgc-attention, se-kgc-replace, se-kgc-concat.
models: [frequency, complex, rerank]

# Several seeds show how much of a difference is noise, and on which links they agree.
seeds: [0, 1]

# With no query, the predictions hold the top k new links of each relation.
# predict:
#   relation: treats
#   k: 50
"""


def write_config(path: Path, name: str | None, reading: dict[str, Any], replace: bool) -> str:
    """Write a config for the graph if it can be read, and return what was read."""
    if CONFIG.exists() and not replace:
        raise KgcError(f"{CONFIG} exists. Add the graph to its `datasets`, or give --force.")
    name = name or dataset_name(path)
    datasets = {"datasets": {name: {"path": str(path), **reading}}}
    settings = parse_config(datasets).datasets[name]
    try:
        seen = preview(settings)
    except KgcError as error:
        hint = "`kgcpipe init --help` lists the reading settings as options."
        raise KgcError(f"{error}\nNo config was written. {hint}") from error
    text = TEMPLATE.format(datasets=yaml.safe_dump(datasets, sort_keys=False, allow_unicode=True))
    with atomic_path(CONFIG) as partial:
        partial.write_text(text, "utf-8")
    return f"{seen}\n\nWrote {CONFIG} with the dataset {name!r}. Next: kgcpipe run"


def dataset_name(path: Path) -> str:
    """The file's name up to its first dot, in the characters that a dataset's name may have."""
    stem = path.absolute().name.partition(".")[0]
    return "-".join(re.findall("[A-Za-z0-9]+", stem)) or "graph"
