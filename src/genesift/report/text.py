"""Numbers and names as a reader sees them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from rich.cells import cell_len, set_cell_size

MISSING = "\N{EN DASH}"


def known(value: Any) -> bool:
    return not (pd.api.types.is_scalar(value) and pd.isna(value))


def number(value: Any, form: str = ".2f") -> str:
    """A number with a true minus sign, which a zero never has, or a dash where there is none."""
    unsigned_zero = f"+z{form[1:]}" if form.startswith("+") else f"z{form}"
    return format(float(value), unsigned_zero).replace("-", "\N{MINUS SIGN}") if known(value) else MISSING


def aligned(values: pd.Series) -> str:
    """A format with the same decimals for all, enough for four digits of the largest finite value."""
    sizes = values.astype(float).abs()
    largest = sizes[(sizes > 0) & (sizes < math.inf)].max()
    return f",.{max(0, 3 - math.floor(math.log10(largest)))}f" if largest > 1e-5 else ".3g"


def percent(value: Any) -> str:
    return number(value, ".1%")


def interval(figures: Mapping[str, Any], key: str, form: str = ".2f") -> str:
    """`0.81 to 0.93` from `<key>_low` and `<key>_high`, or nothing where either is missing."""
    ends = figures.get(f"{key}_low"), figures.get(f"{key}_high")
    return " to ".join(number(end, form) for end in ends) if all(map(known, ends)) else ""


def estimate(figures: Mapping[str, Any], key: str, form: str = ".2f") -> str:
    """`0.87 (95% interval 0.81 to 0.93)`, or the number alone."""
    ends = interval(figures, key, form)
    return number(figures.get(key), form) + (f" (95% interval {ends})" if ends else "")


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def class_name(name: str | None) -> str:
    """A class in a sentence, where a bare code such as 1 would read as a number."""
    return str(name) if any(map(str.isalpha, str(name))) else f"class {name}"


def series(items: Iterable[object]) -> str:
    """`a, b and c`."""
    texts = [str(item) for item in items]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def shorten(name: object, most: int = 32) -> str:
    """One printable line of at most this width. The middle goes, since long names often differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if cell_len(text) <= most:
        return text
    tail = set_cell_size(text[::-1], most // 3)[::-1].lstrip()
    return f"{set_cell_size(text, most - most // 3 - 1).rstrip()}\N{HORIZONTAL ELLIPSIS}{tail}"
