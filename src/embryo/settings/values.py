"""The types that settings have, and how what a user wrote is checked and converted to one.

A *kind* is a type annotation that msgspec can check. Its `Meta` holds the allowed range, and the
description that an error message quotes. Upper limits are generous: they are there to catch slips.
"""

import functools
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from embryo.errors import InputError, short_repr


def int_range(least: int, most: int) -> Meta:
    """The constraint on a whole number from `least` to `most`, both included."""
    return Meta(ge=least, le=most, description=f"a whole number from {least} to {most:,}")


LARGEST_NUMBER = 1e300  # a bound that keeps out infinity
_BOOLEAN_WORDS = {"yes": True, "on": True, "no": False, "off": False}  # beside true and false

Positive = Annotated[float, Meta(gt=0, le=LARGEST_NUMBER, description="a number above 0")]
NotNegative = Annotated[float, Meta(ge=0, le=LARGEST_NUMBER, description="a number from 0 up")]
Count = Annotated[int, Meta(ge=1, description="a whole number from 1 up")]
Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Seed = Annotated[int, int_range(0, 2**32 - 1)]
Threads = Annotated[int, int_range(1, 1024)]
Trials = Annotated[int, int_range(1, 100_000)]
Sigma = Annotated[float, Meta(ge=0, le=1e6, description="a number from 0 to 1e6")]
Neurons = Annotated[int, int_range(1, 512)]
Population = Annotated[int, int_range(2, 10_000)]


class Entry(NamedTuple):
    """A setting's value as the user gave it, unchecked, and its source, such as `embryo.yaml:3`."""

    value: Any
    where: str = ""


Entries = dict[str, Entry]


def parse[Group: Struct](group: type[Group], entries: Mapping[str, Entry]) -> Group:
    """Check and convert those of the entries that belong to the group."""
    kinds = _kinds(group)
    return group(**{key: convert(key, entries[key], kinds[key]) for key in kinds if key in entries})


def convert(key: str, entry: Entry, kind: Any) -> Any:
    """The entry's value, which may be text, as the type `kind`. `key` names it in any error."""
    if entry.value is None and type(None) not in typing.get_args(kind):
        raise InputError(f"{key} has no value", entry.where)
    value = entry.value.tolist() if hasattr(entry.value, "tolist") else entry.value
    if kind is bool and isinstance(value, str):
        value = _BOOLEAN_WORDS.get(value.lower(), value)
    for reading in _readings(value):
        try:
            return msgspec.convert(reading, kind, strict=False)
        except msgspec.ValidationError:
            continue
    raise InputError(f"{key} must be {_describe(kind)}, not {short_repr(entry.value)}", entry.where)


def _readings(value: Any) -> tuple[Any, Any]:
    """The ways to read a value: as it is, or as a list of one, for a setting that takes a list."""
    if isinstance(value, list | tuple):
        plain = [_normalised(item) for item in value]
    else:
        plain = _normalised(value)
    return plain, [plain]


def _normalised(value: Any) -> Any:
    """Text as the number that it spells (`.5`, `+8`, `1e5`), or else in lower case."""
    if isinstance(value, str):
        for number_type in int, float:
            try:
                return number_type(value)
            except ValueError:
                continue
        return value.lower()
    return value


@functools.cache
def _kinds(group: type[Struct]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(group)}


def _describe(kind: Any) -> str:
    """The values that a kind allows, in words."""
    parts = [part for part in typing.get_args(kind) if part is not type(None)]
    if typing.get_origin(kind) is Annotated:
        return str(parts[1].description)
    if typing.get_origin(kind) is Literal:
        return " or ".join(str(part) for part in parts)
    if parts:
        return ", or ".join(_describe(part) for part in parts)
    return {bool: "true or false", int: "a whole number", float: "a number"}[kind]
