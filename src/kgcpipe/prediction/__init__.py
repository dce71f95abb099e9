"""Predict, explain and calibrate new links."""
