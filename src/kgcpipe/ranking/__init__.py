"""The scorer interface, filters, ranks and metrics."""
