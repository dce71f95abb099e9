"""The built-in kinds of model. pyproject.toml registers them, as a plug-in does its own."""
