"""A text file, plain or compressed, as lines and as blocks of lines."""

import bz2
import io
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from isal import igzip

from genesift.data import limits
from genesift.errors import UserError, listing

BLOCK_CHARACTERS = 2**20

_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
    b"PK\x03\x04": lambda raw: _only_member(zipfile.ZipFile(raw)),
}


class Text:
    """Reads on through a file, and refuses one that expands without end."""

    def __init__(self, stream: IO[str], raw: IO[bytes], size: int) -> None:
        self._stream, self._raw, self.size, self._given = stream, raw, size, 0

    @property
    def share_read(self) -> float:
        return self._raw.tell() / max(self.size, 1)

    def line(self) -> str:
        """The next line with its end, or nothing at the end of the file."""
        line = self._stream.readline(limits.MAX_LINE_CHARACTERS)
        if len(line) == limits.MAX_LINE_CHARACTERS:
            raise UserError(f"It has a line over the limit of {limits.MAX_LINE_CHARACTERS:,} characters.")
        return self._counted(line)

    def blocks(self) -> Iterator[str]:
        """The rest of the file, cut at line ends."""
        lines = 0
        while block := self._counted(self._stream.read(BLOCK_CHARACTERS)):
            # Estimated from the block's last thousandth, so as not to pass over it once more.
            lines += 1000 * block.count("\n", len(block) - len(block) // 1000)
            limits.check_lines(lines)
            yield block + self.line()

    def _counted(self, text: str) -> str:
        self._given += len(text)
        limits.check_expansion(self._raw.tell(), self._given)
        return text


@contextmanager
def open_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[Text]:
    with ExitStack() as stack:
        raw = stack.enter_context(path.open("rb"))
        unpack = next((unpack for magic, unpack in _UNPACKERS.items() if raw.peek(8).startswith(magic)), None)
        try:
            stream = _decoded(unpack(raw) if unpack else raw, encoding, errors)
            yield Text(stack.enter_context(stream), raw, path.stat().st_size)
        except UnicodeError as error:
            raise UserError(
                f"It is not {encoding.removesuffix('-sig').upper()} text. Save it as 'CSV UTF-8' or .xlsx, "
                "or set dataset.encoding: cp1252 for Excel's plain CSV in Western Europe, "
                "utf-16 for its 'Unicode Text'."
            ) from error
        except limits.DAMAGE as error:
            raise UserError(f"It is damaged or was cut short ({error}). Get it again.") from error


def _decoded(stream: IO[bytes], encoding: str, errors: str) -> IO[str]:
    try:
        return io.TextIOWrapper(stream, encoding, errors)
    except LookupError as error:
        raise UserError(
            f"dataset.encoding must name an encoding, such as cp1252; got {encoding!r}."
        ) from error


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise UserError(f"It holds {len(names)} files ({listing(names, 4)}). Unpack it and give one of them.")
    try:
        return archive.open(names[0])
    except RuntimeError as error:
        raise UserError(f"It cannot be unpacked here ({error}). Unpack it yourself.") from error


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Say which file a mistake is in."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
