"""The stages as plain functions, and which of them each result needs."""
