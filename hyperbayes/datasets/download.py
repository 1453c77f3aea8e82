"""Finding a data file: in the folder HYPERBAYES_DATA, or else downloaded, checked and cached."""

from __future__ import annotations

import csv
import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

HOST = "https://raw.githubusercontent.com"


@cache
def _manifest() -> dict[str, dict[str, str]]:
    with Path(__file__).with_name("manifest.csv").open(encoding="utf-8", newline="") as lines:
        return {row["file"]: row for row in csv.DictReader(lines)}


def fetch(file: str, *, url: str | None = None, sha256: str | None = None) -> Path:
    """The local path of a data file such as "crowd/dog/label.csv".

    A copy under HYPERBAYES_DATA is used as it is. Otherwise the file comes from `url`, or the address in the
    manifest, is checked against its SHA-256, and is kept in HYPERBAYES_CACHE or the user's cache folder.
    """
    folder = os.environ.get("HYPERBAYES_DATA")
    if folder and (local := Path(folder).expanduser() / file).is_file():
        return local
    if url is None and (row := _manifest().get(file)):
        url, sha256 = f"{HOST}/{row['github_repository']}/{row['commit']}/{quote(row['path'])}", row["sha256"]
    supply = f"Put the file at {file} inside a folder, and set HYPERBAYES_DATA to that folder."
    if url is None:
        raise ValueError(f"{file} was not found and has no download. {supply}")

    import pooch

    cached = Path(os.environ.get("HYPERBAYES_CACHE") or pooch.os_cache("hyperbayes")) / file
    try:
        return Path(pooch.retrieve(url, sha256, fname=cached.name, path=cached.parent))
    except (OSError, ValueError) as error:
        raise ValueError(f"{file} could not be downloaded from {url} ({error}). {supply}") from error
