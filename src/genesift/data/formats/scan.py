"""One compiled pass over a block of lines, which reads its plain numbers and marks every other cell.

Cutting the cells out and then casting them takes several passes, and far longer than unpacking the file.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit

_LINE_END, _MINUS, _PLUS, _ZERO, _LOWER_E = b"\n-+0e"
_POWERS = 10.0 ** np.arange(309)
_FULL = 10**17
_step = njit(forceinline=True, error_model="numpy", _nrt=False)


def scan(
    block: str, separator: str, comma: bool, verbatim: np.ndarray
) -> tuple[np.ndarray, np.ndarray, pa.StringArray] | None:
    """The values; and the positions and text of the cells that are no plain number or are wanted `verbatim`.

    None unless every line has one cell for each of `verbatim`. A quoted separator or line end changes some
    line's count, which leaves the block to the CSV parser.
    """
    data = np.frombuffer((block if block.endswith("\n") else block + "\n").encode(), np.uint8)
    cells = np.count_nonzero(data == _LINE_END) * len(verbatim)
    if cells > len(data):
        return None
    values, at = np.empty(cells, np.float32), np.empty(cells, np.intp)
    offsets, text = np.empty(cells + 1, np.int32), np.empty(len(data), np.uint8)
    found = _scan(data, ord(separator), ord("," if comma else "."), verbatim, values, at, offsets, text)
    if found < 0:
        return None
    words = pa.StringArray.from_buffers(found, pa.py_buffer(offsets), pa.py_buffer(text))
    return values, at[:found], words


@njit(nogil=True, cache=True, error_model="numpy", _nrt=False)  # Counting references would cost time.
def _scan(
    data: np.ndarray,
    separator: int,
    point: int,
    verbatim: np.ndarray,
    values: np.ndarray,
    at: np.ndarray,
    offsets: np.ndarray,
    text: np.ndarray,
) -> int:
    """Fill the last four arrays, and return the number of marked cells, or -1 at a line of another length.

    `data` ends with a line end, at which every loop stops, so no index can pass it.
    """
    position = column = found = written = offsets[0] = 0
    for cell in range(len(values)):
        start = position
        values[cell], position = _number(data, position, point)
        is_whole_cell = (_at(data, position) == separator) | (_at(data, position) == _LINE_END)
        if not is_whole_cell or _at(verbatim, column) or (position > start and np.isnan(values[cell])):
            position = start
            while _at(data, position) != separator and _at(data, position) != _LINE_END:
                text[written] = _at(data, position)
                written, position = written + 1, position + 1
            at[found], offsets[found + 1] = cell, written
            found += 1
        column = column + 1 if column + 1 < len(verbatim) else 0
        if (_at(data, position) == _LINE_END) != (column == 0):
            return -1
        position += 1
    return found


@_step
def _number(data: np.ndarray, position: int, point: int) -> tuple[float, int]:
    """The number that starts here, or NaN, and where it ends."""
    negative = _at(data, position) == _MINUS
    first = position + negative
    mantissa, scale, position = _digits(data, first, 0)
    if position == first:
        return np.nan, position
    if _at(data, position) == point:
        first = position + 1
        mantissa, dropped, position = _digits(data, first, mantissa)
        scale -= position - first - dropped
    if _at(data, position) | 32 == _LOWER_E:
        sign = _at(data, position + 1)
        first = position + 1 + (sign in (_MINUS, _PLUS))
        exponent, _, position = _digits(data, first, 0)
        if position == first:
            return np.nan, position
        scale += -exponent if sign == _MINUS else exponent
    if abs(scale) >= len(_POWERS):
        return np.nan, position
    value = mantissa / _at(_POWERS, -scale) if scale < 0 else mantissa * _POWERS[scale]
    return -value if negative else value, position


@_step
def _digits(data: np.ndarray, position: int, total: int) -> tuple[int, int, int]:
    """Append a run of digits to `total`. Gives it, how many digits had no room, and where the run ends."""
    dropped = 0
    while _ZERO <= _at(data, position) <= _ZERO + 9:
        if total < _FULL:
            total = 10 * total + (_at(data, position) - _ZERO)
        else:
            dropped += 1
        position += 1
    return total, dropped, position


@_step
def _at(array: np.ndarray, position: int) -> Any:
    """An unsigned index is not checked for counting from the end."""
    return array[np.uintp(position)]
