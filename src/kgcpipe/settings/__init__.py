"""Typed settings, built-in models and recipes."""
