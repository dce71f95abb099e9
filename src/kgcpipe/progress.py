"""Progress bars for a terminal or a notebook, which stay out of logs and pipes."""

import sys
import warnings
from typing import Any

from tqdm import TqdmWarning

with warnings.catch_warnings(action="ignore", category=TqdmWarning):  # a notebook without widgets
    from tqdm.auto import tqdm


def progress_bar(*arguments: Any, **options: Any) -> tqdm:
    in_notebook = "ipykernel" in sys.modules
    return tqdm(*arguments, disable=False if in_notebook else None, **options)
