"""Ids and labels as JSON that keeps their types, which netCDF alone cannot."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd


class _Kind(NamedTuple):
    type: type
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


def _zone(zone: dt.tzinfo | None) -> str | None:
    """A zone's name. One with no name keeps its instants, as a fixed offset or else in UTC."""
    if zone is None:
        return None
    named = getattr(zone, "key", None) or getattr(zone, "zone", None)
    offset = zone.utcoffset(None)
    return named or str(dt.timezone(offset) if offset else dt.UTC)


def _stamp(parts: list[Any]) -> pd.Timestamp:
    text, unit, zone = parts
    stamp = pd.Timestamp(text).as_unit(unit)
    return stamp.tz_convert(zone) if zone else stamp


# A subclass stands before its base.
_KINDS = {
    "tuple": _Kind(tuple, lambda v: [write_value(x) for x in v], lambda v: tuple(map(read_value, v))),
    "frozenset": _Kind(frozenset, lambda v: write_value(tuple(v)), lambda v: frozenset(read_value(v))),
    "timestamp": _Kind(pd.Timestamp, lambda v: [v.isoformat(), v.unit, _zone(v.tz)], _stamp),
    "datetime": _Kind(dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "date": _Kind(dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": _Kind(dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "duration": _Kind(
        pd.Timedelta,
        lambda v: [int(v.to_timedelta64().astype(np.int64)), v.unit],
        lambda v: pd.Timedelta(np.timedelta64(*v)),
    ),
    "timedelta": _Kind(dt.timedelta, lambda v: [v.days, v.seconds, v.microseconds], lambda v: dt.timedelta(*v)),
    "period": _Kind(pd.Period, lambda v: [v.ordinal, v.freqstr], lambda v: pd.Period(ordinal=v[0], freq=v[1])),
    "interval": _Kind(
        pd.Interval, lambda v: write_value((v.left, v.right, v.closed)), lambda v: pd.Interval(*read_value(v))
    ),
    "decimal": _Kind(Decimal, str, Decimal),
    "fraction": _Kind(Fraction, str, Fraction),
    "uuid": _Kind(UUID, str, UUID),
    "bytes": _Kind(bytes, bytes.hex, bytes.fromhex),
}


def write_value(value: Any) -> Any:
    """Text, numbers and booleans as they are, and anything else as {kind: content}.

    >>> write_value(("a", 1, dt.date(2024, 5, 1)))
    {'tuple': ['a', 1, {'date': '2024-05-01'}]}
    """
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return write_value(pd.Index([value])[0])
    if isinstance(value, np.generic):
        return write_value(value.item())
    for name, kind in _KINDS.items():
        if isinstance(value, kind.type):
            return {name: kind.write(value)}
    raise ValueError(
        f"{value!r}, of type {type(value).__name__}, cannot be saved. Give ids and labels as text, numbers, "
        "booleans, dates or tuples of those, for example with table.astype(str), and fit again."
    )


def read_value(written: Any) -> Any:
    if not isinstance(written, dict):
        return written
    ((name, content),) = written.items()
    return _KINDS[name].read(content)


def write_index(index: pd.Index) -> dict[str, Any]:
    """An index's values, type and name."""
    record: dict[str, Any] = {"names": [write_value(name) for name in index.names]}
    if isinstance(index, pd.MultiIndex):
        return {**record, "levels": [write_index(index.get_level_values(i)) for i in range(index.nlevels)]}
    if isinstance(index, pd.CategoricalIndex):
        categories = write_index(index.categories)
        return {**record, "categories": categories, "ordered": index.ordered, "values": index.codes.tolist()}
    if isinstance(index, pd.DatetimeIndex):
        ticks = index.as_unit(index.unit).asi8.tolist()
        return {**record, "unit": index.unit, "zone": _zone(index.tz), "values": ticks}
    return {**record, "dtype": str(index.dtype), "values": [write_value(value) for value in index.tolist()]}


def read_index(record: dict[str, Any]) -> pd.Index:
    index: pd.Index
    if "levels" in record:
        index = pd.MultiIndex.from_arrays([read_index(level) for level in record["levels"]])
    elif "categories" in record:
        categories = read_index(record["categories"])
        index = pd.CategoricalIndex(pd.Categorical.from_codes(record["values"], categories, record["ordered"]))
    elif "unit" in record:
        index = pd.DatetimeIndex(np.array(record["values"], np.int64).view(f"datetime64[{record['unit']}]"))
        index = index.tz_localize("UTC").tz_convert(record["zone"]) if record["zone"] else index
    else:
        values = [read_value(value) for value in record["values"]]
        index = pd.Index(values, dtype=record["dtype"], tupleize_cols=False)
    index.names = [read_value(name) for name in record["names"]]
    return index


def write_column(values: Any) -> dict[str, Any]:
    """The values of a Series or an array, with their type."""
    column = pd.Series(values)
    return write_index(pd.Index(column.array, dtype=column.dtype, name=column.name, tupleize_cols=False))


def read_column(record: dict[str, Any], index: pd.Index) -> pd.Series:
    values = read_index(record)
    return pd.Series(values, index=index, dtype=values.dtype, name=values.name)
