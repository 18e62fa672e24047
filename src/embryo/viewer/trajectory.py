"""A whole development as an .npz, which never has to fit in memory."""

import contextlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from numpy.lib import format as npy

from embryo.viewer.scene import Scene


def write_trajectory(scene: Scene, moments: Iterator[int], path: Path) -> None:
    with contextlib.ExitStack() as stack:
        spools = {
            key: stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
            for key in scene.step_arrays()
        }
        count = 0
        for _ in moments:
            count += 1
            for key, array in scene.step_arrays().items():
                spools[key].write(array.tobytes())
        archive = stack.enter_context(zipfile.ZipFile(path, "w"))
        for key, array in scene.step_arrays().items():
            with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                header = {
                    "descr": array.dtype.str,
                    "fortran_order": False,
                    "shape": (count, *array.shape),
                }
                npy.write_array_header_1_0(member, header)
                spools[key].seek(0)
                shutil.copyfileobj(spools[key], member)
