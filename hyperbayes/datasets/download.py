"""Finding a data file: in the folder HYPERBAYES_DATA, or else downloaded, checked and cached."""

from __future__ import annotations

import os
import tomllib
from functools import cache
from pathlib import Path
from urllib.parse import quote

HOST = "https://raw.githubusercontent.com"


@cache
def _manifest() -> dict[str, dict[str, str]]:
    sources = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))["source"]
    return {
        f"{name}/{file}": {
            "github_repository": source["repository"],
            "commit": source["commit"],
            "path": f"{entry['folder']}/{file}",
            "sha256": sha256,
        }
        for source in sources
        for name, entry in source["sets"].items()
        for file, sha256 in entry["files"].items()
    }


def fetch(file: str, *, url: str | None = None, sha256: str | None = None) -> Path:
    """The local path of a data file such as "crowd/dog/label.csv".

    A copy under HYPERBAYES_DATA is used as it is. Otherwise the file comes from `url`, or the address in
    sources.toml, is checked against its SHA-256, and is kept in HYPERBAYES_CACHE or the user's cache folder.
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
