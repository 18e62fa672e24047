"""checkpoint.msgpack: a search's journal, as plain data. Reading one runs no code."""

import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import msgpack

from embryo.errors import InputError
from embryo.formats.files import read_bytes, write_bytes
from embryo.stateful import State

FORMAT = 1


def write_checkpoint(path: Path, books: list[State]) -> None:
    body = msgpack.encode(books, enc_hook=_from_numpy)
    write_bytes(path, msgpack.encode([FORMAT, zlib.crc32(body), body]))


def read_checkpoint(path: Path) -> list[State]:
    data = read_bytes(path, limit_mb=1024)
    try:
        version, checksum, body = msgpack.decode(data, type=tuple[int, int, bytes])
        if version == FORMAT and checksum == zlib.crc32(body):
            return msgpack.Decoder(list[State], ext_hook=_to_numpy).decode(body)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
        version = FORMAT
    cause = "is damaged" if version == FORMAT else f"has format {version}, not {FORMAT}"
    raise InputError(f"the checkpoint {cause}; remove it to start this run again", path)


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return msgpack.Ext(0, msgpack.encode([value.dtype.str, value.shape, value.tobytes()]))


def _to_numpy(code: int, data: memoryview) -> np.ndarray:
    dtype, shape, numbers = msgpack.decode(data, type=tuple[str, list[int], bytes])
    return np.frombuffer(numbers, dtype).reshape(shape)
