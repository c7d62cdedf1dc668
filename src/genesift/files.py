"""Writing files so that nothing is lost and text stays text."""

import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

if TYPE_CHECKING:
    import pandas as pd

# Text that a spreadsheet would run, behind any apostrophes that would make our own guard ambiguous.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?!\d*\.?\d*$|[-+/ ]*$))")
_LONG_TABLE = 10_000  # From here Arrow writes the rows: ten times quicker, but with all text in quotes.


def cache_folder() -> Path:
    """Where downloads and parsed datasets are kept."""
    return Path(os.environ.get("GENESIFT_CACHE") or user_cache_path("genesift")).expanduser()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a scratch path for a file or folder, which takes the name `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch, ignore_errors=True)
        else:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    """Write strict JSON: NumPy values become plain ones, and NaN becomes null."""
    write_text(path, json.dumps(_plain(content), indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """Write a table without its index. Text that a spreadsheet would run gets a leading apostrophe."""
    with atomic(path) as scratch:
        if len(table) < _LONG_TABLE:
            scratch.write_text(csv_text(table), encoding="utf-8", newline="")
        else:
            from pyarrow import Table, csv

            csv.write_csv(Table.from_pandas(_map_text(table, _guard), preserve_index=False), scratch)


def csv_text(table: "pd.DataFrame") -> str:
    return _map_text(table, _guard).to_csv(index=False, lineterminator="\n")


def read_csv(path: Path, text: tuple[str, ...] = ()) -> "pd.DataFrame":
    """Read what `write_csv` wrote. The `text` columns stay text, even `NA` and `007`."""
    import pandas as pd

    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
    )
    return _map_text(table, _unguard)


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguard(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell) else cell


def _map_text(table: "pd.DataFrame", change: Any) -> "pd.DataFrame":
    changed = table.rename(columns=change)
    for position, dtype in enumerate(changed.dtypes):
        column = changed.iloc[:, position]
        if dtype.kind == "O" and column.astype(str).str.match(r"['=@\t\r+-]").any():
            changed.isetitem(position, column.astype(object).map(change))
    return changed


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
