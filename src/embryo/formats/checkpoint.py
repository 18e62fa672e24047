"""checkpoint.msgpack: a search's journal, as plain data. Reading one runs no code."""

import contextlib
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import msgpack

from embryo.errors import InputError
from embryo.formats.files import read_bytes, write_bytes

FORMAT = 2


def write_checkpoint(path: Path, content: dict[str, Any]) -> None:
    body = msgpack.encode(content, enc_hook=_from_numpy)
    write_bytes(path, msgpack.encode([FORMAT, zlib.crc32(body), body]))


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """None if it has another format. A damaged one raises `InputError`."""
    data = read_bytes(path, limit_mb=1024)
    with contextlib.suppress(msgspec.DecodeError, ValueError, TypeError, RecursionError):
        version, checksum, body = msgpack.decode(data, type=tuple[int, int, bytes])
        if version != FORMAT:
            return None
        if checksum == zlib.crc32(body):
            return msgpack.Decoder(dict[str, Any], ext_hook=_to_numpy).decode(body)
    raise InputError("the checkpoint is damaged", path)


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return msgpack.Ext(0, msgpack.encode([value.dtype.str, value.shape, value.tobytes()]))


def _to_numpy(code: int, data: memoryview) -> np.ndarray:
    dtype, shape, numbers = msgpack.decode(data, type=tuple[str, list[int], bytes])
    return np.frombuffer(numbers, dtype).reshape(shape)
