"""Splits, metrics and classifiers."""
