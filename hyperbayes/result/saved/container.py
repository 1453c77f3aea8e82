"""A netCDF-4 file of arrays and one JSON record that names them, each with a checksum."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import pandas as pd

from hyperbayes.output import FilePath, atomic_path

FORMAT_VERSION = 1
_VERSION = "hyperbayes_format_version"
_RECORD = "hyperbayes/record"
_NOT_IN_A_NAME = re.compile(r"\W")

Reference = dict[str, Any]
"""Where an array lies in the file, with its type, shape and checksum."""


def _checksum(array: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8))


class Writer:
    def __init__(self, file: h5netcdf.File) -> None:
        self._file = file

    def put(
        self,
        group: str,
        name: str,
        array: Any,
        dims: Sequence[str] = (),
        coords: Mapping[str, Any] | None = None,
    ) -> Reference:
        """Store an array. `coords` label its dims for other programs, and are never read back."""
        array = np.asarray(array)
        stored = array.view(np.int8) if array.dtype == np.bool_ else array
        place = self._group(group)
        name = _NOT_IN_A_NAME.sub("_", name)
        if len(dims) != array.ndim or len(set(dims)) != array.ndim:
            dims = [f"{name}_dim_{axis}" for axis in range(array.ndim)]
        axes = [
            _dimension(place, dim, size, (coords or {}).get(dim)) for dim, size in zip(dims, array.shape, strict=True)
        ]
        name = _unused(place, name)
        place.create_variable(name, axes, stored.dtype, data=stored)
        path = f"{group}/{name}"
        return {"array": path, "dtype": array.dtype.name, "shape": array.shape, "crc32": _checksum(stored)}

    def finish(self, record: dict[str, Any], attributes: Mapping[str, str]) -> None:
        text = np.frombuffer(json.dumps(record).encode("ascii"), np.uint8)
        reference = self.put("hyperbayes", "record", text, ["byte"])
        self._file[_RECORD].attrs["crc32"] = np.uint32(reference["crc32"])
        self._file.attrs[_VERSION] = np.int32(FORMAT_VERSION)
        self._file.attrs.update({name: _printable(text) for name, text in attributes.items()})

    def _group(self, path: str) -> h5netcdf.Group:
        place = self._file
        for part in path.split("/"):
            place = place.groups[part] if part in place.groups else place.create_group(part)
        return place


def _unused(place: h5netcdf.Group, name: str) -> str:
    while name in place.variables or name in place.dimensions:
        name += "_"
    return name


def _dimension(place: h5netcdf.Group, dim: str, size: int, labels: Any) -> str:
    dim = _NOT_IN_A_NAME.sub("_", dim)
    if dim in place.dimensions and place.dimensions[dim].size == size:
        return dim
    dim = _unused(place, dim)
    place.dimensions[dim] = size
    if labels is not None and len(labels) == size:
        values = pd.Index(labels, tupleize_cols=False).to_numpy()
        if values.dtype.kind in "iuf":
            place.create_variable(dim, [dim], data=values)
        else:
            texts = np.array([_printable(str(value)) for value in values], dtype=object)
            place.create_variable(dim, [dim], h5py.string_dtype(), data=texts)
    return dim


def _printable(text: str) -> str:
    """netCDF text holds no NUL and no half of a surrogate pair."""
    return text if text.isprintable() else text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


@contextmanager
def writing(path: FilePath) -> Iterator[Writer]:
    with atomic_path(path) as temporary, h5netcdf.File(temporary, "w") as file:
        yield Writer(file)


def read(path: FilePath) -> dict[str, Any]:
    """The record, with each reference replaced by its array."""
    source = Path(path).expanduser()
    if not source.is_file():
        raise ValueError(f"There is no file {path}. Give the path that was passed to fit.save.")
    with source.open("rb") as stream:
        if stream.read(4) != b"\x89HDF":
            raise _not_a_fit(path)
    # A stream takes no lock, and so cannot clash with another program that has the file open.
    with source.open("rb") as stream, damage_reported(path), h5py.File(stream, "r") as file:
        version = int(np.squeeze(file.attrs[_VERSION])) if _VERSION in file.attrs else None
        if version is not None and version <= FORMAT_VERSION:
            text = file[_RECORD][...]
            if _checksum(text) != file[_RECORD].attrs["crc32"] or version < 1:
                raise ValueError("its record fails its checksum")
            return json.loads(text.tobytes(), object_hook=lambda item: _resolved(file, item))
    if version is None:
        raise _not_a_fit(path)
    raise ValueError(
        f"{path} was saved by a newer hyperbayes, in format version {version}; this one reads up to version "
        f"{FORMAT_VERSION}. Upgrade with `pip install --upgrade hyperbayes`."
    )


def _resolved(file: h5py.File, item: dict[str, Any]) -> Any:
    if item.keys() != {"array", "dtype", "shape", "crc32"}:
        return item
    stored = file[item["array"]]
    if list(stored.shape) != item["shape"] or _checksum(array := stored[...]) != item["crc32"]:
        raise ValueError(f"{item['array']} fails its checksum")
    return array.astype(item["dtype"], copy=False)


def _not_a_fit(path: FilePath) -> ValueError:
    return ValueError(
        f"{path} is not a saved fit, or is damaged. hb.load opens what fit.save wrote; for answers, use "
        "hb.read_answers."
    )


@contextmanager
def damage_reported(path: FilePath) -> Iterator[None]:
    """Turn whatever a broken file makes the libraries raise into one plain error."""
    try:
        yield
    except (
        OSError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
    ) as error:
        raise ValueError(f"{path} is damaged or incomplete ({error}). Copy it again, or fit and save again.") from error
