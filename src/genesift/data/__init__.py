"""Cohorts: readers, downloads, gene ids and preprocessing."""
