"""Comparisons, tables, figures and the HTML report."""
