"""`kgcpipe predict`."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from kgcpipe.errors import KgcError
from kgcpipe.kinds.run import Run
from kgcpipe.prediction.choice import choose_runs, current_runs, find_runs, is_dataset_folder
from kgcpipe.prediction.export import check_output, marked, write_links
from kgcpipe.prediction.overwriting import refuse_overwriting
from kgcpipe.prediction.predictor import Predictor
from kgcpipe.prediction.stage import explained_links
from kgcpipe.prediction.staleness import changed_input
from kgcpipe.prediction.table_formats import without_formulas
from kgcpipe.prediction.terminal import readable
from kgcpipe.runs.layout import RECORD
from kgcpipe.settings.datasets import FileSettings
from kgcpipe.settings.predict import FILES, PredictSettings
from kgcpipe.settings.validation import validate

RUNS = Path("results/runs")


def predict_command(
    source: str | None,
    *,
    output: Path | None = None,
    embeddings: Path | None = None,
    **options: Any,
) -> None:
    settings, folder = _settings(options), _runs_folder(source)
    if output and embeddings:
        raise KgcError("Give either --output for links, or --embeddings for vectors.")
    if path := output or embeddings:
        projects = [above for above in folder.absolute().parents if (above / RUNS).is_dir()]
        refuse_overwriting(path, settings.input_files(), [Path(), *projects[:1]])
        check_output(path, links=not embeddings)
    runs = find_runs(folder, settings.model)
    if change := changed_input(folder):
        raise KgcError(
            f"{change} has changed since the models in {folder} were trained. `kgcpipe run` "
            f"brings them up to date. For the old answers, name a run folder, such as {runs[0]}."
        )
    if embeddings and not settings.model and not (folder / RECORD).is_file():
        runs = _best_with_vectors(current_runs(folder)) or runs
    predictor = Predictor(runs, all_facts=is_dataset_folder(folder))
    print(f"Model: {predictor.name} ({', '.join(map(str, runs))})", file=sys.stderr)
    print(predictor.basis, file=sys.stderr)
    if embeddings:
        write_links(predictor.embeddings().reset_index(), embeddings)
    else:
        _show(explained_links(predictor, settings), output)


def _show(links: pd.DataFrame, output: Path | None) -> None:
    if output:
        write_links(links, output)
    elif sys.stdout.isatty():
        print(readable(links))
    else:
        without_formulas(marked(links)).to_csv(sys.stdout, index=False)


def _settings(options: dict[str, Any]) -> PredictSettings:
    """The reading options hold for each file that is given."""
    given = {key: value for key, value in options.items() if value is not None}
    reading = {key: given.pop(key) for key in FileSettings.model_fields if key in given}
    files = {key: {"path": given[key], **reading} for key in FILES if key in given}
    if reading and not files:
        raise KgcError(f"--{next(iter(reading))} is for a file of queries or names; none is given.")
    return validate(PredictSettings, given | files)


def _best_with_vectors(runs: list[Path]) -> list[Path]:
    while runs:
        best = choose_runs(runs)
        if Run(best[0]).model.vectors:
            return best
        runs = [run for run in runs if run not in best]
    return []


def _runs_folder(source: str | None) -> Path:
    datasets = sorted(path.name for path in RUNS.glob("*") if path.is_dir())
    if source in datasets or (source is None and len(datasets) == 1):
        return RUNS / (source or datasets[0])
    if source and Path(source).is_dir():
        return Path(source)
    fault = (
        f"{source} is neither a dataset nor a folder"
        if source
        else "Name a dataset or a run folder"
    )
    there = f"has {', '.join(datasets)}" if datasets else "has no runs; `kgcpipe run` makes them"
    raise KgcError(f"{fault}. {RUNS} {there}.")
