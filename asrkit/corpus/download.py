"""Downloading a corpus and unpacking its archive safely."""

import hashlib
import logging
import lzma
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from asrkit._core.progress import log
from asrkit.errors import AsrkitError

_ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError)


def download(url: str, folder: str | Path, sha256: str | None = None) -> Path:
    """Download a tar or zip archive and unpack it, unless an earlier call has done so.

    Nothing in the archive can be written outside its own folder, and a failure leaves nothing behind.

    Parameters
    ----------
    url : str
        The address of the archive, which starts with https:// or http://.
    folder : str or Path
        The folder for downloads. Each address gets a subfolder of its own.
    sha256 : str, optional
        The SHA-256 checksum, in hexadecimal, that the archive must have.

    Returns
    -------
    Path
        The subfolder that holds the contents of the archive.
    """
    if urlsplit(url).scheme not in ("http", "https"):
        raise AsrkitError("The address must start with https:// or http://.", url)
    name = Path(urlsplit(url).path).name.partition(".")[0]
    target = Path(folder) / f"{name}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    if target.is_dir():
        return target
    log.info(f"Downloading {url}")
    fetch = pooch.HTTPDownloader(
        progressbar=log.isEnabledFor(logging.INFO) and sys.stderr.isatty(),
        chunk_size=2**20,
        timeout=60,
        headers={"Accept-Encoding": "identity"},
    )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            # The name is random, so that no link in the archive can leave the folder and come back in by its name.
            archive, unpacked = Path(scratch, "archive"), Path(scratch, Path(scratch).name).resolve()
            fetch(url, str(archive), None)
            if sha256 and pooch.file_hash(str(archive)) != sha256.lower():
                raise AsrkitError("The download does not have the expected checksum. Check it and the address.", url)
            unpacked.mkdir()
            (_unpack_tar if tarfile.is_tarfile(archive) else _unpack_zip)(archive, unpacked)
            if not target.is_dir():  # Another process may have finished the same download meanwhile.
                unpacked.rename(target)
    except OSError as error:
        raise AsrkitError(f"The archive could not be downloaded and unpacked: {error}", url) from None
    except _ARCHIVE_ERRORS as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise AsrkitError(f"This is not a complete and safe tar or zip archive: {cause}.", url) from None
    return target


def _unpack_zip(archive: Path, folder: Path) -> None:
    """zipfile is safe by itself: it drops `..` from names and makes no links."""
    with zipfile.ZipFile(archive) as zipped:
        _check_free_space(sum(member.file_size for member in zipped.infolist()), folder)
        zipped.extractall(folder)


def _unpack_tar(archive: Path, folder: Path) -> None:
    """Unpack files, folders and links that stay inside `folder`, without their owners and permissions.

    tarfile's own extraction, which pooch uses too, has no safety filter before Python 3.11.4.
    """
    symbolic_links = {}
    with tarfile.open(archive) as tar:
        _check_free_space(sum(member.size for member in tar), folder)
        for member in tar:
            path = _resolve_inside(folder, member.name.lstrip("/"))
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym():
                symbolic_links[path] = member.linkname
            elif member.islnk():
                if path != (original := _resolve_inside(folder, member.linkname.lstrip("/"))):
                    path.hardlink_to(original)
            elif contents := tar.extractfile(member):
                with path.open("wb") as file:
                    shutil.copyfileobj(contents, file)
    # Symbolic links are made last, so that nothing is written through one.
    for path, destination in symbolic_links.items():
        path.symlink_to(destination)
    for path in symbolic_links:
        _resolve_inside(folder, str(path.relative_to(folder)))


def _resolve_inside(folder: Path, name: str) -> Path:
    path = (folder / name).resolve()
    if not path.is_relative_to(folder):
        raise tarfile.TarError(f"{name!r} leads outside the folder")
    return path


def _check_free_space(size: int, folder: Path) -> None:
    if size > shutil.disk_usage(folder).free:
        raise OSError(f"the disk has no room for its {size:,} bytes")
