"""Downloads that are kept only when whole, and files that are parsed only once."""

import gzip
import hashlib
import time
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np

from genesift.console import progress, say
from genesift.errors import UserError
from genesift.files import atomic, cache_folder

Arrays = dict[str, np.ndarray]

ATTEMPTS = 3
PAUSE_S = 1.0
CONNECT_S, SILENCE_S = 5.0, 30.0
MAX_DOWNLOAD_BYTES = 8 * 2**30


class NotFound(UserError):
    """The server answered, and has no such file."""


class _Damaged(Exception):
    """What arrived is not the file."""


def cache_path(url: str) -> Path:
    """Where the file at this address is kept."""
    name = Path(unquote(urlsplit(url).path)).name
    if urlsplit(url).scheme not in ("http", "https") or name in ("", ".."):
        raise UserError(f"{url!r} is not the http or https address of a file.")
    return cache_folder() / name


def cached(url: str) -> Path | None:
    """The file at this address, if it is here already."""
    path = cache_path(url)
    return path if path.is_file() else None


def fetch(url: str, *, check: Callable[[Path], object] | None = None) -> Path:
    """The file at this address, downloaded unless it is in the cache.

    `check` may read a new download and raise `UserError` to keep it out of the cache.
    """
    path = cache_path(url)
    if path.is_file():
        return path
    try:
        with atomic(path) as scratch:
            download(url, scratch, check=check)
    except UserError as error:
        raise type(error)(f"{error}\nTo work without it, save that file as {path}") from error
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error}. Set GENESIFT_CACHE to another folder.") from error
    return path


def download(
    url: str, target: Path, *, check: Callable[[Path], object] | None = None, page: bool = False
) -> None:
    """Download to `target`, trying again after a passing fault. Only a `page` may be HTML."""
    import requests

    for attempt in range(1, ATTEMPTS + 1):
        try:
            _transfer(url, target)
            if not page:
                _check_whole(target)
            if check:
                check(target)
            return
        except (requests.RequestException, _Damaged) as error:
            cause, passing = _diagnose(error)
            if not passing or attempt == ATTEMPTS:
                kind = NotFound if _status(error) in (403, 404, 410) else UserError
                raise kind(f"Could not download {url}: {cause}.") from error
            say(f"Download failed ({cause}); trying again.")
            time.sleep(PAUSE_S * attempt)


def parsed_once(source: Path, version: str, parse: Callable[[Path], Arrays]) -> Arrays:
    """What `parse` makes of a file, kept in the cache until the file or `version` changes.

    The arrays hold numbers or fixed-width text, never objects, so that loading them runs no code.
    """
    status = source.stat()
    place = hashlib.sha256(f"{source.resolve()}\0{version}".encode(errors="replace")).hexdigest()[:16]
    kept = cache_folder() / "parsed" / f"{source.name[:100]}.{place}.npz"
    stamp = np.array([status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(kept) as stored:
        if np.array_equal(stored["_stamp"], stamp):
            return {name: stored[name] for name in stored.files if name != "_stamp"}
    arrays = parse(source)
    with suppress(OSError), atomic(kept) as scratch:
        np.savez(scratch, allow_pickle=False, _stamp=stamp, **arrays)
    return arrays


class _Bar(ExitStack):
    """Our progress bar, in the shape that pooch drives. Pooch sets `total` before the first bytes."""

    def __init__(self, description: str) -> None:
        super().__init__()
        self.description, self.total, self.received = description, 0, 0
        self.advance: Callable[[float], None] | None = None

    def update(self, amount: int) -> None:
        self.received += amount
        if max(self.total, self.received) > MAX_DOWNLOAD_BYTES:
            raise UserError(f"{self.description}: over the limit of {MAX_DOWNLOAD_BYTES / 2**30:g} GB.")
        self.advance = self.advance or self.enter_context(progress(self.description, self.total or None))
        self.advance(amount)

    def reset(self) -> None:
        self.received = 0


def _transfer(url: str, target: Path) -> None:
    import pooch

    with _Bar(f"Downloading {Path(urlsplit(url).path).name}") as bar:
        transfer = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=(CONNECT_S, SILENCE_S))
        transfer(url, str(target), None)


def _check_whole(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise _Damaged("the server sent an empty file")
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise _Damaged("the server sent a web page in place of the file")
    if start.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(path) as stream:
                while stream.read(2**20):
                    if stream.tell() > MAX_DOWNLOAD_BYTES:
                        raise UserError(f"The download expands past {MAX_DOWNLOAD_BYTES / 2**30:g} GB.")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise _Damaged("the file was cut short or damaged") from error


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _diagnose(error: Exception) -> tuple[str, bool]:
    """The cause in plain words, and whether another attempt may succeed."""
    from requests import exceptions
    from urllib3.exceptions import MaxRetryError

    if isinstance(error, _Damaged):
        return str(error), True
    if status := _status(error):
        return f"the server answered {status}", status >= 500 or status in (408, 429)
    if isinstance(error, exceptions.SSLError):
        return "the server's certificate could not be verified", False
    if error.args and isinstance(error.args[0], MaxRetryError):
        return "no connection to the server; check the network and any proxy", False
    if isinstance(error, ValueError):
        return str(error), False
    return "the connection broke off or went silent", True
