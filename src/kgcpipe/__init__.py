"""Knowledge graph completion: from a graph to result tables and explained new links."""

__version__ = "0.1.0"
