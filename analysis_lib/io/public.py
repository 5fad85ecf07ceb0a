"""Public files, as the manifest lists them: from the cache, a mirror or a download."""

import os
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.files import checksums
from ..errors import InputError, listing, require, suggestion

_PACKAGE = Path(__file__).parents[1]
_INSTALLED = (_PACKAGE / "bundled").is_dir()
ROOT = _PACKAGE / "bundled" if _INSTALLED else _PACKAGE.parent
MANIFEST = tomllib.loads((ROOT / "data" / "manifest.toml").read_text(encoding="utf-8"))

RETRIES = 2  # rides out a dropped connection, and costs 3 s where there is no network
TIMEOUT_SECONDS = 20  # of silence from the server, not for the whole file


class Unavailable(InputError):
    """A public file is not in the cache or the mirror, and cannot be downloaded.

    The message says which file to fetch by hand, and where to put it.

    Examples
    --------
    >>> issubclass(Unavailable, InputError)
    True
    """


def entry(dataset: str) -> dict[str, Any]:
    """What the manifest says of a data set."""
    require(
        dataset in MANIFEST,
        f'There is no data set "{dataset}".{suggestion(str(dataset), MANIFEST)} '
        f"Choose from {listing(MANIFEST)}.",
    )
    return MANIFEST[dataset]


def at_hand(dataset: str, part: str) -> Path | None:
    """The file, if the cache or the mirror has it. Nothing is downloaded."""
    file = _file(dataset, part)
    cached = _cache() / dataset / file["name"]
    if _is_intact(cached, file):
        return cached
    mirror = os.environ.get("MIRDX_DATA_MIRROR")
    if not mirror:
        return None
    mirrored = Path(mirror, dataset, file["name"])
    return _kept(mirrored, cached) if _is_intact(mirrored, file) else None


def fetch(dataset: str, part: str) -> Path:
    """The path of a public file whose checksum is right.

    It is looked for in the cache (``MIRDX_CACHE``, if that is set), then in the folder
    ``MIRDX_DATA_MIRROR``, and then downloaded, unless ``MIRDX_OFFLINE`` is set.

    Parameters
    ----------
    dataset
        A name in the manifest, such as ``"ricci2015"``.
    part
        One of its files, such as ``"training"``.

    Examples
    --------
    >>> fetch("ricci2015", "trainig")
    Traceback (most recent call last):
    analysis_lib.errors.InputError: ricci2015 has no file "trainig". It has ...
    """
    return at_hand(dataset, part) or _download(_file(dataset, part), _cache() / dataset)


def _file(dataset: str, part: str) -> dict[str, str]:
    files = entry(dataset)["files"]
    require(part in files, f'{dataset} has no file "{part}". It has {listing(files)}.')
    return files[part]


def _cache() -> Path:
    if os.environ.get("MIRDX_CACHE"):
        return Path(os.environ["MIRDX_CACHE"])
    if not _INSTALLED:
        return ROOT / "data" / "cache"
    import platformdirs

    return platformdirs.user_cache_path("mirdx")


def _is_intact(path: Path, file: dict[str, str]) -> bool:
    return os.access(path, os.R_OK) and checksums([path]) == [file["sha256"]]


def _kept(mirrored: Path, cached: Path) -> Path:
    """A copy in the cache, for when the mirror is gone, if the cache can be written."""
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        partial = Path(shutil.copyfile(mirrored, f"{cached}.{os.getpid()}"))
        return partial.replace(cached)
    except OSError:
        return mirrored


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def _download(file: dict[str, str], folder: Path) -> Path:
    name = file["name"]
    unavailable = Unavailable(
        f"Cannot get {name}. Fetch {file['url']} and save it as {folder / name}."
    )
    if os.environ.get("MIRDX_OFFLINE"):
        raise unavailable
    if not _is_writable(folder):
        raise Unavailable(
            f"Cannot save {name} in {folder}. Set MIRDX_CACHE to a folder that you "
            "can write to."
        )
    import pooch

    pooch.get_logger().setLevel("WARNING")
    store = pooch.Pooch(
        folder,
        base_url="",
        registry={name: file["sha256"]},
        urls={name: file["url"]},
        retry_if_failed=RETRIES,
    )
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    try:
        return Path(store.fetch(name, downloader=downloader))
    except (OSError, ValueError) as error:
        raise unavailable from error
