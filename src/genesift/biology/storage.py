"""Reading annotation files, and holding their text in plain arrays."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa

from genesift.errors import UserError

MAX_TEXT_BYTES = 2**30


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn a parser's complaint into a message about the file."""
    try:
        yield
    except UserError:
        raise
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {path} as {kind}: {error}") from error


def open_text(path: Path) -> TextIO:
    """A plain or compressed UTF-8 file, with any line ends."""
    content = io.BytesIO()
    with pa.input_stream(path) as stream:
        while block := stream.read(2**22):
            if content.write(block) and content.tell() > MAX_TEXT_BYTES:
                raise UserError(f"{path} holds more than the limit of {MAX_TEXT_BYTES / 2**30:g} GB of text.")
    content.seek(0)
    return io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace")


def pack(lines: Iterable[str]) -> np.ndarray:
    """Lines of text as one array of bytes: NumPy's own text pads every line to the longest."""
    return np.frombuffer("".join(f"{line}\n" for line in lines).encode(), np.uint8)


def unpack(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode().split("\n")[:-1]


def fingerprint(path: Path | None) -> str:
    """What changes when a file does, for a parsed result that rests on a second file."""
    return f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}" if path else ""
