"""Honest estimates of accuracy, and the saved panel."""
