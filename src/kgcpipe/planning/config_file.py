"""A config file as it was written."""

from pathlib import Path
from typing import Any

import yaml

from kgcpipe.errors import KgcError


def _refuse_repeated_keys(node: yaml.Node | None, path: Path) -> None:
    """YAML readers silently keep the last one."""
    if isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise KgcError(
                    f"{path} has '{name}' twice, on lines {lines[name]} and {line}. Join the two."
                )
            lines[name] = line
            if value.start_mark.index > key.start_mark.index:  # or it is an alias, checked already
                _refuse_repeated_keys(value, path)


def read_config_file(path: Path) -> dict[str, Any]:
    try:
        _refuse_repeated_keys(yaml.compose(path.read_bytes()), path)
        content = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise KgcError(f"Cannot read {path}: {error}") from error
    if not isinstance(content, dict):
        raise KgcError(f"{path} must hold settings, such as `models: [frequency, complex]`.")
    return content
