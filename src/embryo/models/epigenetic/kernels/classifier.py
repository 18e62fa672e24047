"""A classifier's loss after some events, from the few weights that they change.

Images are taken a pack at a time. A *unit* is a hidden neuron, counted through all classes, and
parameter `unit * (inputs + outputs) + j` is its weight on input j, or to output `j - inputs`.
"""

from typing import NamedTuple

import numpy as np

from embryo.compiled.compiler import inline, kernel, part
from embryo.compiled.packs import ROW, Pack, filled, load_row, store, total
from embryo.compiled.tanh import tanh
from embryo.models.epigenetic.kernels.events import NONE, Draft, Tissue, outcome, sketch

TIE = 1e-5  # a smaller margin may be rounding, which a search must not profit from
_HEAT = 128  # images between two chances to drop out of a race


class Cache(NamedTuple):
    """What the networks make of the images. The first arrays are (pack, ..., image in pack)."""

    pixels: np.ndarray  # bytes
    labels: np.ndarray  # 1 for the image's class; the padding has none
    drives: np.ndarray  # of the units
    outputs: np.ndarray  # before their tanh, class after class
    scores: np.ndarray
    losses: np.ndarray  # (pack, image in pack)
    weights: np.ndarray  # (unit, output)
    mean: np.ndarray  # of each input
    gains: tuple[float, float]  # from a parameter to a weight, by layer
    relu: bool
    hinge: float  # the margin beyond which an image costs nothing; 0 for the published fitness


class Change(NamedTuple):
    """One thread's working memory: the changed weights, unit by unit."""

    sums: np.ndarray  # by parameter; all 0 between uses
    links: np.ndarray  # (entry, 2): a parameter, and the entry before it in its unit
    heads: np.ndarray  # by unit: its last entry; all NONE between uses
    units: np.ndarray  # (changed unit, 2): the unit, and where its columns end
    offsets: np.ndarray  # by changed unit: the change of its drive that the inputs' mean makes
    columns: np.ndarray
    amounts: np.ndarray
    rises: np.ndarray  # a pack per changed unit of one class: the change of its activity
    extras: np.ndarray  # a pack per output: what its changed weights add
    scores: np.ndarray  # a pack per class


@inline
def _add(change: Change, parameter: int, amount: float, stride: int, entries: int) -> int:
    if parameter == NONE or amount == 0:
        return entries
    unit = parameter // stride
    change.sums[parameter] += amount
    change.links[entries, 0], change.links[entries, 1] = parameter, change.heads[unit]
    change.heads[unit] = entries
    return entries + 1


@part
def _collect(events: np.ndarray, tissue: Tissue, draft: Draft, cache: Cache, change: Change) -> int:
    """Fill in `change`, and return how many units the events change."""
    inputs, entries, count, end = len(cache.mean), 0, 0, 0
    stride = inputs + cache.weights.shape[1]
    for place in range(sketch(tissue, events, draft)):
        site, value = draft.sites[place], outcome(tissue, events, draft, place, 0)
        old, new, before = tissue.parameters[site], draft.parameters[place], tissue.values[site, 0]
        if old != new:
            entries, before = _add(change, old, -before, stride, entries), 0.0
        entries = _add(change, new, value - before, stride, entries)
    for unit in range(len(change.heads)):
        entry, offset = change.heads[unit], 0.0
        if entry == NONE:
            continue
        while entry != NONE:
            parameter, entry = change.links[entry, 0], change.links[entry, 1]
            column, amount = parameter - unit * stride, change.sums[parameter]
            if amount != 0:
                amount *= cache.gains[0] / 255 if column < inputs else cache.gains[1]
                offset -= amount * cache.mean[column] if column < inputs else 0.0
                change.sums[parameter], change.columns[end], change.amounts[end] = 0, column, amount
                end += 1
        change.units[count, 0], change.units[count, 1], change.offsets[count] = unit, end, offset
        change.heads[unit], count = NONE, count + 1
    return count


@inline
def _activate(cache: Cache, drive: Pack) -> Pack:
    return max(drive, 0) if cache.relu else tanh(drive)


@inline
def _loss(cache: Cache, labels: np.ndarray, scores: np.ndarray) -> Pack:
    right = present = squares = filled(load_row(scores, 0), 0)
    for k in range(len(scores)):
        right, present = (
            right + load_row(labels, k) * load_row(scores, k),
            present + load_row(labels, k),
        )
    margin = right + 2
    for k in range(len(scores)):
        lead = right - load_row(scores, k) + 4 * load_row(labels, k)
        shortfall = max(cache.hinge - lead, 0)
        margin, squares = min(margin, lead), squares + shortfall * shortfall
    if cache.hinge:  # over every rival: against the best alone, many classes stay tied
        return present * squares
    return present * (1.75 - 0.75 * margin - 0.25 * min(max(margin * (1 / TIE), -1), 1))


@part
def _assess(
    cache: Cache, change: Change, count: int, pack: int, keep: bool, losses: np.ndarray
) -> None:
    """Write one pack's `losses` under the change. If `keep`, bring the cache up to date too."""
    pixels, drives, outputs = cache.pixels[pack], cache.drives[pack], cache.outputs[pack]
    inputs, width, hidden = len(cache.mean), len(change.extras), len(change.rises)
    first = entry = 0
    for k in range(len(change.scores)):
        last, score = first, load_row(cache.scores[pack], k)
        while last < count and change.units[last, 0] < (k + 1) * hidden:
            last += 1
        if last > first:
            for output in range(width):
                store(change.extras, output, 0, load_row(outputs, k * width + output))
            for i in range(first, last):
                unit, end = change.units[i, 0], change.units[i, 1]
                before = load_row(drives, unit)
                drive, rewired = before + change.offsets[i], False
                for j in range(entry, end):
                    if change.columns[j] < inputs:
                        drive += change.amounts[j] * load_row(pixels, change.columns[j])
                    else:
                        rewired = True
                activity = _activate(cache, drive)
                store(change.rises, i - first, 0, activity - _activate(cache, before))
                for j in range(entry, end if rewired else entry):
                    output = change.columns[j] - inputs
                    if output >= 0:
                        extra = load_row(change.extras, output) + change.amounts[j] * activity
                        store(change.extras, output, 0, extra)
                if keep:
                    store(drives, unit, 0, drive)
                entry = end
            score = filled(score, 0)
            for output in range(width):
                drive = load_row(change.extras, output)
                for i in range(first, last):
                    weight = cache.weights[np.uintp(change.units[i, 0]), output]
                    drive += weight * load_row(change.rises, i - first)
                score += tanh(drive) * (1 / width)
                if keep:
                    store(outputs, k * width + output, 0, drive)
        store(change.scores, k, 0, score)
        if keep:
            store(cache.scores[pack], k, 0, score)
        first = last
    store(losses, pack, 0, _loss(cache, cache.labels[pack], change.scores))


@kernel
def race(
    candidates: np.ndarray,
    leads: np.ndarray,
    packs: np.ndarray,
    caution: float,
    champion: np.ndarray,
    trial: np.ndarray,
    tissue: Tissue,
    draft: Draft,
    cache: Cache,
    change: Change,
) -> None:
    """Let candidates (candidate, event, column) in turn challenge the `champion`'s losses on the
    packs, and take its place if they win. `leads` gets by how much each was ahead of it.

    One that trails by `caution` paired standard errors drops out. Without caution, none does or
    wins.
    """
    heat = _HEAT // ROW
    for number in range(len(candidates)):
        count = _collect(candidates[number], tissue, draft, cache, change)
        lead = squares = 0.0
        for done in range(len(packs) if count or not caution else 0):
            _assess(cache, change, count, packs[done], False, trial)
            ahead = load_row(champion, packs[done]) - load_row(trial, packs[done])
            lead, squares = lead + total(ahead), squares + total(ahead * ahead)
            if caution and (done + 1) % heat == 0 and lead <= -caution * np.sqrt(squares):
                break
        leads[number] = lead
        for pack in packs[: len(packs) if caution and lead > 0 else 0]:
            store(champion, pack, 0, load_row(trial, pack))


@kernel
def absorb(events: np.ndarray, tissue: Tissue, draft: Draft, cache: Cache, change: Change) -> None:
    """Bring the cache to where the events will take the body."""
    count, entry = _collect(events, tissue, draft, cache, change), 0
    for pack in range(len(cache.losses)):
        _assess(cache, change, count, pack, True, cache.losses)
    for i in range(count):
        for j in range(entry, change.units[i, 1]):
            output = change.columns[j] - len(cache.mean)
            if output >= 0:
                cache.weights[change.units[i, 0], output] += change.amounts[j]
        entry = change.units[i, 1]
