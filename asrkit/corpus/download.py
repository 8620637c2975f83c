"""Fetching a corpus from its public home."""

import hashlib
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from asrkit._core.progress import log, progress
from asrkit.errors import AsrkitError

_CHUNK = 2**20
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError)


def download(url: str, folder: str | Path, sha256: str | None = None) -> Path:
    """The subfolder of `folder` into which the tar or zip archive at `url` is unpacked, the first time."""
    if urlsplit(url).scheme not in ("http", "https"):
        raise AsrkitError("expected an address that starts with https:// or http://", url)
    name = Path(urlsplit(url).path).name.partition(".")[0]
    target = Path(folder) / f"{name}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    if target.is_dir():
        return target
    log.info(f"Downloading {url}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as draft:
        archive, unpacked = Path(draft, "archive"), Path(draft, "unpacked")
        try:
            if _fetch(url, archive) != sha256 and sha256:
                raise AsrkitError("the download does not have the expected checksum", url)
            _unpack(archive, unpacked)
        except (OSError, HTTPException) as error:
            raise AsrkitError(f"cannot download and unpack it: {error}", url) from None
        except _DAMAGE as error:
            cause = str(error).partition("\n")[0].rstrip(":")
            raise AsrkitError(f"is not a whole and safe tar or zip archive: {cause}", url) from None
        unpacked.rename(target)
    return target


def _fetch(url: str, archive: Path) -> str:
    """Returns the SHA-256."""
    digest = hashlib.sha256()
    with urlopen(url, timeout=60) as response, archive.open("wb") as file:
        megabytes = response.length and -(-response.length // _CHUNK)
        for chunk in progress(iter(lambda: response.read(_CHUNK), b""), "Megabytes", megabytes):
            file.write(chunk)
            digest.update(chunk)
        if response.length:
            raise ConnectionError(f"the server stopped {response.length:,} bytes early")
    return digest.hexdigest()


def _unpack(archive: Path, folder: Path) -> None:
    """Nothing lands outside `folder`: zipfile drops `..`, and the data filter refuses it and such links."""
    folder.mkdir()
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            _check_room(sum(member.size for member in tar), folder)
            tar.extractall(folder, filter="data")
    else:
        with zipfile.ZipFile(archive) as zipped:
            _check_room(sum(member.file_size for member in zipped.infolist()), folder)
            zipped.extractall(folder)


def _check_room(size: int, folder: Path) -> None:
    if size > shutil.disk_usage(folder).free:
        raise OSError(f"the disk has no room for its {size:,} bytes")
