"""The story that an export tells: growth, and perhaps damage and repair."""

from collections.abc import Iterator

from embryo.cellular.embryo import Embryo
from embryo.errors import InputError


def replay(
    embryo: Embryo, steps: int | None, noise: float, noise_at: int | None, seed: int
) -> Iterator[Embryo]:
    """Step the embryo, and yield it at the start, after each step and after the noise.

    Without `noise_at`, the noise comes once it has settled, or else halfway through `steps`.
    Without `steps`, it ends when the embryo has settled after that.
    """
    if noise and steps is not None and noise_at is not None and noise_at > steps:
        raise InputError(f"the noise at step {noise_at} comes after the last step, {steps}")
    start = embryo.steps
    yield embryo
    if noise:
        if noise_at is None:
            yield from _until_settled(
                embryo, embryo.monitor.max_steps if steps is None else steps // 2
            )
        else:
            yield from _for(embryo, noise_at)
        embryo.add_noise(noise, seed)
        yield embryo
    if steps is None:
        yield from _until_settled(embryo, embryo.monitor.max_steps)
    else:
        yield from _for(embryo, steps - (embryo.steps - start))


def _for(embryo: Embryo, steps: int) -> Iterator[Embryo]:
    for _ in range(steps):
        embryo.step()
        yield embryo


def _until_settled(embryo: Embryo, limit: int) -> Iterator[Embryo]:
    if not embryo.settled:
        for _ in _for(embryo, limit):
            yield embryo
            if embryo.settled:
                return
