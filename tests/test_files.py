import os
from pathlib import Path

import pytest

from kgcpipe.errors import KgcError
from kgcpipe.files import write_json


@pytest.mark.parametrize("path", [".", "pipe", "file/below"])
def test_a_place_that_takes_no_file_is_refused_and_left_as_it_was(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    Path("file").touch()
    with pytest.raises(KgcError, match="Cannot write"):
        write_json(Path(path), {})
    assert sorted(os.listdir()) == ["file", "pipe"]
    assert Path("pipe").is_fifo()
