"""The figures of the reports, by subject. Each function gives a `Figure`, or None with nothing to show."""
