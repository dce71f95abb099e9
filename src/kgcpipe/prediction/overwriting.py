"""An output must not take the place of an input."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kgcpipe.errors import KgcError
from kgcpipe.planning.config_file import read_config_file
from kgcpipe.prediction.staleness import CONFIG, TRIPLES, read_source


def refuse_overwriting(output: Path, given: Iterable[Path], projects: Iterable[Path]) -> None:
    """Raise if `output` is, by any link, one of `given`, a project's input or part of a run."""
    inputs = [*given, *(path for project in projects for path in _inputs_of(project))]
    real = Path(os.path.realpath(output))
    for path in inputs:
        if real == Path(os.path.realpath(path)) or _same_file(path, output):
            raise KgcError(f"Writing {output} would overwrite {path}, which is an input.")
    for folder in (real.parent, output.parent):
        stored = (folder / TRIPLES).is_file() and (folder / "entities.parquet").is_file()
        if stored and output.exists():
            raise KgcError(f"Writing {output} would overwrite a file of the results in {folder}.")


def _same_file(first: Path, second: Path) -> bool:
    return os.path.exists(first) and os.path.exists(second) and first.samefile(second)


def _inputs_of(project: Path) -> Iterator[Path]:
    """The config, the files that it names, and those that each dataset was read from."""
    yield project / CONFIG
    for dataset in project.glob("results/datasets/*/"):
        yield from (project / name for name in read_source(dataset).get("files", ()))
    if (project / CONFIG).is_file():
        config = read_config_file(project / CONFIG)
        for text in _texts([config.get("datasets"), config.get("predict")]):
            path = project / os.path.expanduser(text)
            if os.path.isdir(path):
                yield from path.iterdir()
            elif os.path.isfile(path):
                yield path


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _texts(part)
