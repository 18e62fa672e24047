"""checkpoint.msgpack: a search's journal, as plain data. Reading one runs no code.

The file is a MessagePack list of the format's number, a CRC-32 of the body, and the body. The body
is MessagePack too, with each NumPy array as an extension value: its dtype, shape and bytes.
"""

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
_LARGEST_FILE_MB = 1024  # so that a wrong file cannot exhaust the memory
_ARRAY_CODE = 0  # of the one extension type


def write_checkpoint(path: Path, content: dict[str, Any]) -> None:
    body = msgpack.encode(content, enc_hook=_from_numpy)
    write_bytes(path, msgpack.encode([FORMAT, zlib.crc32(body), body]))


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """The content, or None if the file has another format. A damaged one raises `InputError`."""
    data = read_bytes(path, _LARGEST_FILE_MB)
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
    return msgpack.Ext(_ARRAY_CODE, msgpack.encode([value.dtype.str, value.shape, value.tobytes()]))


def _to_numpy(code: int, data: memoryview) -> np.ndarray:
    dtype, shape, numbers = msgpack.decode(data, type=tuple[str, list[int], bytes])
    return np.frombuffer(numbers, dtype).reshape(shape)
