"""The files of a built-in dataset, from the package, a mirror, the cache or the web."""

import hashlib
import os
import tarfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from platformdirs import user_cache_path

from kgcpipe.datasets.catalogue import BUILTIN, FILES, Builtin
from kgcpipe.errors import KgcError, nearest
from kgcpipe.files import atomic_path

SHIPPED = Path(__file__).with_name("shipped")


def download(name: str, folder: Path, mirror: str | Path | None = None) -> None:
    """Put train.txt, valid.txt and test.txt in `folder`: all three, or none."""
    if name not in BUILTIN:
        raise KgcError(f"No built-in dataset is named {name!r}; try {nearest(name, BUILTIN)[0]!r}.")
    builtin = BUILTIN[name]
    paths = [_fetch(builtin, file, str(mirror or builtin.url)) for file in builtin.checksums]
    if len(paths) == 1:
        contents = _unpack(paths[0])
    else:
        contents = [path.read_bytes() for path in paths or [SHIPPED / name / f for f in FILES]]
    with ExitStack() as renames:
        for file, content in zip(FILES, contents, strict=True):
            renames.enter_context(atomic_path(folder / file)).write_bytes(content)


def cache_folder() -> Path:
    return Path(os.environ.get("KGCPIPE_CACHE") or user_cache_path("kgcpipe"))


def _fetch(builtin: Builtin, file: str, source: str) -> Path:
    """A local copy of `file` whose checksum is right."""
    checksum = builtin.checksums[file]
    cached = cache_folder() / file
    if _has_checksum(cached, checksum):
        return cached
    by_hand = f"Get {builtin.url}/{file} and save it as"
    if not source.startswith(("http://", "https://")):
        local = Path(source.removeprefix("file://")).expanduser() / file
        if not _has_checksum(local, checksum):
            fault = "has the wrong checksum" if local.is_file() else "is not in the mirror"
            raise KgcError(f"{file} {fault}. {by_hand} {local}")
        return local

    import pooch
    import requests

    url = f"{source.rstrip('/')}/{file}"
    try:
        pooch.retrieve(url, f"sha256:{checksum}", cached.name, cached.parent)
    except requests.HTTPError as error:
        fault = f"the server answered {str(error).partition(' for url')[0]}"
    except requests.exceptions.ChunkedEncodingError:
        fault = "the download was cut off"
    except requests.RequestException:
        fault = "there is no connection"
    except OSError as error:  # after the errors of requests, which are OSErrors too
        raise KgcError(
            f"Cannot write {cached}: {error.strerror or error}. "
            "KGCPIPE_CACHE chooses another folder."
        ) from error
    except ValueError:
        fault = "what arrived has the wrong checksum"
    else:
        return cached
    raise KgcError(f"Cannot download {url}: {fault}. {by_hand} {cached}")


def _has_checksum(path: Path, checksum: str) -> bool:
    try:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum
    except OSError as error:
        raise KgcError(f"Cannot read {path}: {error.strerror}") from error


def _unpack(path: Path) -> list[bytes]:
    """Read the three members into memory, so that the archive never chooses a path on disk."""
    with tarfile.open(path) as archive:
        contents = {}
        for member in archive:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts or member.issym() or member.islnk():
                raise KgcError(f"{path} is refused: {member.name!r} leads outside its folder.")
            if name.name in FILES and (file := archive.extractfile(member)):
                contents[name.name] = file.read()
    if missing := [name for name in FILES if name not in contents]:
        raise KgcError(f"{path} does not hold {missing[0]}.")
    return [contents[name] for name in FILES]
