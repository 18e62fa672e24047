"""Folder locks, with flock and on a file system without it."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from embryo.errors import InputError
from embryo.formats import locks
from embryo.formats.locks import lock

fcntl = pytest.importorskip("fcntl")
RUN = Path("run")
LEASE = 0.4
HOLDER = """
import errno, fcntl, pathlib, socket, sys
from embryo.formats import locks
def flock(*_):
    raise OSError(errno.ENOSYS, "no flock")
fcntl.flock = flock
locks._RENEW_SECONDS = 0.02
if sys.argv[1]:
    socket.gethostname = lambda: sys.argv[1]
with locks.lock(pathlib.Path("run")):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    seconds = {"GRACE": 0.05, "RENEW": 0.02, "POLL": 0.01, "LEASE": LEASE}
    for name, value in seconds.items():
        monkeypatch.setattr(locks, f"_{name}_SECONDS", value)


@pytest.fixture
def no_flock(monkeypatch, request):
    def flock(*_):
        raise OSError(getattr(request, "param", errno.ENOSYS), "no flock")

    monkeypatch.setattr(fcntl, "flock", flock)


def holder(host=""):
    command = [sys.executable, "-c", HOLDER, host]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"held\n"
    return process


def assert_refused():
    with pytest.raises(InputError, match="another process is working in this folder"):
        lock(RUN)


def test_flock_starts_no_thread_and_keeps_a_users_file():
    RUN.mkdir()
    (RUN / ".lock").write_text("mine")
    threads = set(threading.enumerate())
    with lock(RUN) as held:
        assert set(threading.enumerate()) <= threads
        assert_refused()
    held.release()
    lock(RUN)  # dropped at once
    lock(RUN).release()
    assert (RUN / ".lock").read_text() == "mine"


def test_a_file_is_no_folder():
    RUN.touch()
    with pytest.raises(InputError, match="this is a file, not a folder"):
        lock(RUN)


@pytest.mark.parametrize("no_flock", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], indirect=True)
def test_a_lease_keeps_others_out_and_leaves_nothing(no_flock):
    with lock(RUN):
        assert_refused()
    assert list(RUN.iterdir()) == []


@pytest.mark.parametrize("host", ["", "elsewhere"])
def test_a_holder_is_displaced_only_once_it_is_dead(no_flock, host):
    with holder(host) as process, ThreadPoolExecutor() as pool:
        try:
            os.utime(RUN / ".lock", (0, 0))
            assert_refused()
            waiter = pool.submit(lock, RUN, wait=True)
            time.sleep(2 * LEASE)
            assert not waiter.done()
        finally:
            process.kill()
        waiter.result(timeout=10).release()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_suspended_holder_on_this_host_is_alive(no_flock):
    with holder() as process:
        try:
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.1)
            assert_refused()
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("content", "date"), [(b"", 0), (b"1\nelsewhere\n77\n", 2**32), (b"\xff", 0)]
)
def test_any_file_that_was_left_is_taken_over_whatever_its_date(no_flock, content, date):
    RUN.mkdir()
    (RUN / ".lock").write_bytes(content)
    (RUN / ".lock-takeover").touch()
    os.utime(RUN / ".lock", (date, date))
    lock(RUN).release()
    assert list(RUN.iterdir()) == []


def test_those_who_wait_for_a_dead_holder_take_turns(no_flock):
    RUN.mkdir()
    (RUN / ".lock").touch()
    inside = threading.Lock()

    def work(_):
        with lock(RUN, wait=True):
            assert inside.acquire(blocking=False)
            time.sleep(0.03)
            inside.release()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_a_lease_that_is_just_being_taken_is_not_mistaken_for_a_dead_empty_one(monkeypatch):
    RUN.mkdir()
    lease = RUN / ".lock"
    lease.touch()
    os.utime(lease, (0, 0))

    def another_process_takes_over(_):
        lease.unlink()
        lease.touch()

    monkeypatch.setattr(time, "sleep", another_process_takes_over)
    locks._remove_if_dead(lease)
    assert lease.exists()


def test_a_displaced_holder_leaves_its_successors_lease(no_flock):
    with lock(RUN):
        (RUN / ".lock").unlink()
        successor = lock(RUN)
    assert_refused()
    successor.release()
