"""Encoders: layers that turn entity and relation vectors into new ones along the graph."""
