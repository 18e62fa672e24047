"""A whole development as an .npz, written so that it never has to fit in memory."""

import contextlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from numpy.lib import format as npy

from embryo.viewer.scene import Scene


def write_trajectory(scene: Scene, frame_steps: Iterator[int], path: Path) -> None:
    """Stack the scene's `step_arrays` over the frames of a `replay`, each as (frame, ...).

    An .npz is a zip of .npy files, which must be written one after another, each with its shape
    first. So each array's frames are gathered in a separate temporary file, and then copied in.
    """
    with contextlib.ExitStack() as stack:
        gathered = {
            key: stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
            for key in scene.step_arrays()
        }
        frames = 0
        for _ in frame_steps:
            frames += 1
            for key, array in scene.step_arrays().items():
                gathered[key].write(array.tobytes())

        archive = stack.enter_context(zipfile.ZipFile(path, "w"))
        for key, array in scene.step_arrays().items():
            shape = frames, *array.shape
            header = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
            with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, header)
                gathered[key].seek(0)
                shutil.copyfileobj(gathered[key], member)
