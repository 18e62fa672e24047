"""The story that an export tells: growth, and perhaps damage and repair."""

from collections.abc import Collection, Iterator

import numpy as np

from embryo.errors import InputError
from embryo.viewer.scene import Scene


def replay(
    scene: Scene,
    steps: int | None,
    noise: float,
    noise_at: int | None,
    seed: int,
    stops: Collection[int] = (),
) -> Iterator[int]:
    """Step the scene, and yield the steps taken at the start, for each frame and after the noise.

    Without `noise_at`, the noise comes once it has settled, or else halfway through `steps`.
    Without `steps`, it ends when the scene has finished after that. `stops` all get a frame.
    """
    if noise and not scene.can_be_damaged:
        raise scene.lacks("noise")
    if noise and steps is not None and noise_at is not None and noise_at > steps:
        raise InputError(f"the noise at step {noise_at} comes after the last step, {steps}")
    taken = shown = 0

    def until(limit: int | None, or_finished: bool) -> Iterator[int]:
        nonlocal taken, shown
        while taken != limit and not (or_finished and scene.finished):
            scene.step()
            taken += 1
            if taken - shown >= scene.stride or taken in (limit, *stops) or scene.finished:
                yield (shown := taken)

    yield 0
    if noise:
        latest = noise_at if noise_at is not None or steps is None else steps // 2
        yield from until(latest, or_finished=noise_at is None)
        scene.damage(noise, np.random.default_rng(seed))
        yield taken
    yield from until(steps, or_finished=steps is None)
