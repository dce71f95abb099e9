"""The user's files that a dataset is built from."""

from pathlib import Path

from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings

SOURCE_DIGEST = "source.txt"  # in a dataset folder: of the settings and files behind it
SPLIT_STEMS = (("train",), ("valid", "dev", "val", "validation"), ("test",))


def input_files(settings: DatasetSettings) -> list[Path]:
    """Every file whose content the dataset depends on."""
    labels = [settings.labels.path] if settings.labels else []
    if labels and not labels[0].is_file():
        raise KgcError(f"The labels file {labels[0]} does not exist.")
    return triple_files(settings.path) + labels


def triple_files(path: Path) -> list[Path]:
    """The one file, or a folder's train, valid and test files in that order."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise KgcError(f"There is no file or folder {path}.")
    files = sorted(file for file in path.iterdir() if file.is_file())
    return [_split_file(path, files, stems) for stems in SPLIT_STEMS]


def _split_file(folder: Path, files: list[Path], stems: tuple[str, ...]) -> Path:
    found = [file for file in files if file.name.partition(".")[0].lower() in stems]
    if not found:
        raise KgcError(
            f"{folder} has no {stems[0]} file, such as {stems[0]}.txt. A folder needs train, "
            "valid (or dev) and test files; to have one file split, give that file as `path`."
        )
    if len(found) > 1:
        names = ", ".join(file.name for file in found)
        raise KgcError(f"{folder} has several {stems[0]} files: {names}. Keep one of them there.")
    return found[0]
