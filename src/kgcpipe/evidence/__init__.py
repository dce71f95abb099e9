"""Path statistics, and the paths that support a link."""
