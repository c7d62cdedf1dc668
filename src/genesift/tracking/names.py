"""Nested settings and metrics, under the flat names that MLflow takes."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

_LONGEST_NAME = 240


def flatten(nested: Mapping[Any, Any]) -> dict[str, Any]:
    """Dotted names for the leaves. Names that MLflow's alphabet would merge get a number."""
    flat: dict[str, Any] = {}
    for name, value in _leaves(nested, ""):
        unique, copies = name, 1
        while unique in flat:
            copies += 1
            unique = f"{name}_{copies}"
        flat[unique] = value
    return flat


def numbers(nested: Mapping[Any, Any]) -> dict[str, float]:
    """The leaves that are finite numbers."""
    return {
        name: float(value)
        for name, value in flatten(nested).items()
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    }


def _leaves(nested: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        name = prefix + re.sub(r"[^\w.\- ]", "_", str(key).replace("+", "_plus"))
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{name}.")
        else:
            yield name[:_LONGEST_NAME], value
