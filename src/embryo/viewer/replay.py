"""The course of an exported development: growth, and perhaps noise and the recovery from it."""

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
    required_frames: Collection[int] = (),
) -> Iterator[int]:
    """Step the scene, and pause whenever it should be drawn, by yielding the steps taken so far.

    There is a frame at the start, after every `scene.stride` steps, just before and after the
    noise, after any step that leaves the scene finished, and at the end.

    Args:
        scene: It is changed in place.
        steps: How many to take in all. If None, go on until the scene has finished after any noise.
        noise: The σ of Gaussian noise to add once, or 0 for none.
        noise_at: The step at which to add it. If None, once the scene has finished, but no later
            than halfway through `steps`.
        seed: Of the noise.
        required_frames: Steps that get a frame whatever the stride.
    """
    if noise and not scene.can_be_damaged:
        raise scene.unsupported("noise")
    if noise and steps is not None and noise_at is not None and noise_at > steps:
        raise InputError(f"the noise at step {noise_at} comes after the last step, {steps}")
    taken = 0
    last_frame = 0

    def step_until(limit: int | None, or_finished: bool) -> Iterator[int]:
        nonlocal taken, last_frame
        while taken != limit and not (or_finished and scene.finished):
            scene.step()
            taken += 1
            is_due = taken - last_frame >= scene.stride
            if is_due or taken == limit or taken in required_frames or scene.finished:
                last_frame = taken
                yield taken

    yield 0
    if noise:
        if noise_at is None:
            halfway = None if steps is None else steps // 2
            yield from step_until(halfway, or_finished=True)
        else:
            yield from step_until(noise_at, or_finished=False)
        scene.damage(noise, np.random.default_rng(seed))
        yield taken
    yield from step_until(steps, or_finished=steps is None)
