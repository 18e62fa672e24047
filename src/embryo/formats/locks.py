"""Keeps a second process out of a folder.

The lock is the operating system's own (`flock`) on the file `.lock`, and ends with its process. On
a file system that has none, it is a *lease*: `.lock` exists only while the folder is held, and a
thread of the holder keeps changing it. If the file stops changing, its holder counts as dead. Each
process times the wait on its own clock, so the clocks of hosts need not agree.

filelock's own lease is not used, as it never takes over a plain lock file left by another host.
"""

import contextlib
import errno
import itertools
import os
import queue
import secrets
import socket
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Self

from filelock import lock_descriptor, unlock_descriptor

from embryo.errors import InputError

_NO_FLOCK = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP
_OPEN_FLAGS = os.O_RDWR | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
_GRACE_SECONDS = 0.5  # for a holder that is just leaving
_RENEW_SECONDS = 0.25  # a holder must miss many renewals in a row to count as dead
_LEASE_SECONDS = 4.0  # without a change, a holder is dead; a restarted job waits this long
_POLL_SECONDS = 0.05
_LONGEST_LEASE_FILE = 1024  # bytes; it has five short lines
_START_FIELD = 19  # the start time's index in /proc/PID/stat, among the fields after the name


class Lock:
    """A held lock. It lasts until it is released or dropped, or its process ends."""

    def __init__(self, let_go: Callable[[], None]) -> None:
        owner = os.getpid()

        def release() -> None:
            if os.getpid() == owner:  # a forked child must not release its parent's lock
                let_go()

        self._release = weakref.finalize(self, release)

    def release(self) -> None:
        """Let go of the folder. Calling it again does nothing."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def lock(folder: Path, wait: bool = False) -> Lock:
    """Create and lock a folder. If another process holds it, refuse, or `wait` for it."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError("this is a file, not a folder", folder)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / ".lock"
    deadline = time.monotonic() + _GRACE_SECONDS
    while not (held := _attempt(path)):
        if not wait and time.monotonic() > deadline and os.path.lexists(path):
            raise InputError("another process is working in this folder", folder)
        time.sleep(_POLL_SECONDS)
    return held


def _attempt(path: Path) -> Lock | None:
    """Take the lock if it is free. A dead holder's lease is removed, for the next attempt."""
    try:
        descriptor = os.open(path, _OPEN_FLAGS | os.O_CREAT | os.O_EXCL, 0o666)
        created = True
    except FileExistsError:
        created = False
        try:
            descriptor = os.open(path, _OPEN_FLAGS)
        except FileNotFoundError:  # a lease has just ended
            return None
    held = None
    try:
        if lock_descriptor(descriptor, blocking=False):
            held = Lock(lambda: _unlock(descriptor))
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise OSError(error.errno, error.strerror, str(path)) from None
        if created:
            held = Lock(_Lease(path, descriptor).end)
        else:
            _remove_if_dead(path)
    finally:
        if not held:
            os.close(descriptor)
    return held


def _unlock(descriptor: int) -> None:
    with contextlib.suppress(OSError):
        unlock_descriptor(descriptor)  # closing is not enough if a forked child has a copy
    os.close(descriptor)


class _Lease:
    """Renews a lock file that this process has created.

    Its lines are the process's id, host and start time, a random token, and a count of renewals.
    """

    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path.absolute()
        self._descriptor = descriptor
        pid = os.getpid()
        holder = f"{pid}\n{socket.gethostname()}\n{_start_time(pid)}\n{secrets.token_hex(8)}\n"
        self._holder = os.fsencode(holder)
        self._write(0)
        self._ending = queue.SimpleQueue[bool]()  # unlike an Event, safe in a finalizer
        self._thread = threading.Thread(target=self._keep, name="embryo-lease", daemon=True)
        self._thread.start()

    def end(self) -> None:
        self._ending.put(True)
        if threading.current_thread() is not self._thread:  # the garbage collector runs anywhere
            self._thread.join()

    def _keep(self) -> None:
        """Renew the lease until it is ended, and then remove it."""
        for count in itertools.count(1):
            with contextlib.suppress(queue.Empty):
                self._ending.get(timeout=_RENEW_SECONDS)
                break
            with contextlib.suppress(OSError):  # a file server may be back for the next renewal
                self._write(count)
        with contextlib.suppress(OSError):
            os.close(self._descriptor)
            if _read(self._path).startswith(self._holder):  # unless another process took it over
                self._path.unlink()

    def _write(self, count: int) -> None:
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        os.write(self._descriptor, self._holder + b"%d\n" % count)
        os.fsync(self._descriptor)  # so that other hosts see the change


def _remove_if_dead(path: Path) -> None:
    """Watch a lease, and remove it if it does not change for `_LEASE_SECONDS`.

    A lease whose holder is alive on this host is left alone. Of several watchers, only the one that
    creates the takeover file may remove the lease. Otherwise a slow watcher could remove the new
    lease that a quick one has taken in the meantime.
    """
    takeover = path.with_name(f"{path.name}-takeover")
    with contextlib.suppress(FileNotFoundError, FileExistsError):  # another process came first
        first_sight = _sight(path)
        if _runs_on_this_host(_read(path)):
            return
        # A takeover file that outlasts the wait was left by a watcher that was killed.
        abandoned = takeover.exists()
        expiry = time.monotonic() + _LEASE_SECONDS
        while time.monotonic() < expiry:
            time.sleep(_POLL_SECONDS)
            if _sight(path) != first_sight:
                return
        if abandoned:
            takeover.unlink()
        takeover.touch(exist_ok=False)
        try:
            if _sight(path) == first_sight:
                path.unlink()
        finally:
            takeover.unlink()


def _sight(path: Path) -> tuple[bytes, int]:
    """A lease's content and date. The date tells a new, still empty lease from a dead empty one."""
    return _read(path), path.stat().st_mtime_ns


def _read(path: Path) -> bytes:
    """Read a lease. The file is opened each time, so that a network file system fetches it anew."""
    try:
        with path.open("rb") as file:
            return file.read(_LONGEST_LEASE_FILE)
    except OSError as error:
        if error.errno == errno.ESTALE:  # NFS's word for a file that another host has removed
            raise FileNotFoundError(errno.ENOENT, error.strerror, str(path)) from None
        raise


def _runs_on_this_host(content: bytes) -> bool:
    """Whether a lock file names a process that is alive here, even if it is suspended."""
    try:
        pid, host, start = os.fsdecode(content).split("\n")[:3]
        # filelock's own files add a suffix to the host's name, and high bits to the 64-bit start
        # time. Both are dropped here.
        here = host.partition("?")[0] == socket.gethostname()
        return here and int(start) % 2**64 == _start_time(int(pid))
    except ValueError:
        return False


def _start_time(pid: int) -> int | None:
    """When a process started, which tells it from a later one with the same id.

    None if it has ended, or if this is not Linux.
    """
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    is_zombie = fields[0] == b"Z"
    return None if is_zombie else int(fields[_START_FIELD])
