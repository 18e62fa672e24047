"""A classifier's loss after some events, from the few weights that they change.

The forward pass over all training images is kept, and only what the changed weights affect is
worked out again. Images are taken a *pack* at a time: `ROW` of them, which vector instructions
handle as one value. A *pre-activation* is a neuron's weighted sum, before its activation function.
A *score* here is a class score, as in network.py.

Hidden neurons are numbered through all classes. Parameter `neuron * (inputs + outputs) + column`
is that neuron's weight on input `column`, or else its weight to output `column - inputs`.
"""

from typing import NamedTuple

import numpy as np

from embryo.compiled.compiler import inline, kernel, part
from embryo.compiled.packs import ROW, Pack, filled, load_row, store, total
from embryo.compiled.tanh import tanh
from embryo.models.epigenetic.kernels.events import NONE, Draft, Tissue, draft_events, value_after

TIE = 1e-5  # a smaller margin may be rounding error, so the loss's sign is linear within ±TIE
_LARGEST_LEAD = 2  # of one score over another, as they run from -1 to 1
# The packs between two chances to drop out of a race. Fewer would drop bad candidates sooner, but
# on less evidence.
_PACKS_PER_CHECK = 128 // ROW
_PARAMETER, _PREVIOUS = range(2)  # the columns of `Changes.links`


class ForwardPass(NamedTuple):
    """What the body's networks make of the training images. The last pack is padded."""

    pixels: np.ndarray  # (pack, input, image): bytes
    labels: np.ndarray  # (pack, class, image): 1 for the image's class; the padding has none
    hidden: np.ndarray  # (pack, neuron, image): pre-activations
    outputs: np.ndarray  # (pack, class * output, image): pre-activations
    scores: np.ndarray  # (pack, class, image)
    losses: np.ndarray  # (pack, image)
    output_weights: np.ndarray  # (neuron, output)
    input_mean: np.ndarray  # (input,): from 0 to 255
    weight_scales: tuple[float, float]  # from a site's value to a weight, by layer
    relu: bool  # or else tanh
    hinge: float  # the lead beyond which an image costs nothing; 0 for `fitness: margin`


class Changes(NamedTuple):
    """One thread's working memory: the weights that some events change, and what follows."""

    # The changes as they are gathered site by site, in a linked list for each neuron.
    totals: np.ndarray  # (parameter,): its change so far; all 0 between uses
    links: np.ndarray  # (link, 2): a parameter, and the previous link of its neuron or NONE
    last_links: np.ndarray  # (neuron,): all NONE between uses
    # The same as a sparse matrix. Row i has the changed weights from starts[i] to starts[i + 1].
    neurons: np.ndarray  # (row,): the changed neurons, in order
    starts: np.ndarray  # (row + 1,)
    offsets: np.ndarray  # (row,): what subtracting the inputs' mean adds to the pre-activation
    columns: np.ndarray  # (changed weight,)
    amounts: np.ndarray  # (changed weight,)
    # For the pack of images at hand.
    activation_changes: np.ndarray  # (row within one class, image)
    outputs: np.ndarray  # (output, image): one class's pre-activations, partly updated
    scores: np.ndarray  # (class, image)


@inline
def _link(changes: Changes, parameter: int, amount: float, per_neuron: int, links: int) -> int:
    """Add to a parameter's change. `links` counts the links in use; return the new count."""
    if parameter == NONE or amount == 0:
        return links
    neuron = parameter // per_neuron
    changes.totals[parameter] += amount
    changes.links[links, _PARAMETER] = parameter
    changes.links[links, _PREVIOUS] = changes.last_links[neuron]
    changes.last_links[neuron] = links
    return links + 1


@part
def _find_changes(
    events: np.ndarray, tissue: Tissue, draft: Draft, forward: ForwardPass, changes: Changes
) -> int:
    """Fill in the sparse matrix of the weights that events change. Return its number of rows."""
    inputs = len(forward.input_mean)
    per_neuron = inputs + forward.output_weights.shape[1]
    links = 0
    for entry in range(draft_events(tissue, events, draft)):
        site = draft.sites[entry]
        old_parameter = tissue.parameters[site]
        new_parameter = draft.parameters[entry]
        old_value = tissue.values[site, 0]
        new_value = value_after(tissue, events, draft, entry, 0)
        if old_parameter == new_parameter:
            links = _link(changes, new_parameter, new_value - old_value, per_neuron, links)
        else:
            links = _link(changes, old_parameter, -old_value, per_neuron, links)
            links = _link(changes, new_parameter, new_value, per_neuron, links)

    rows = 0
    weights = 0
    for neuron in range(len(changes.last_links)):
        link = changes.last_links[neuron]
        if link == NONE:
            continue
        changes.last_links[neuron] = NONE
        offset = 0.0
        while link != NONE:
            parameter = changes.links[link, _PARAMETER]
            link = changes.links[link, _PREVIOUS]
            amount = changes.totals[parameter]
            if amount == 0:  # the parameter's changes cancel, or were taken at an earlier link
                continue
            changes.totals[parameter] = 0
            column = parameter - neuron * per_neuron
            if column < inputs:
                amount *= forward.weight_scales[0] / 255  # the pixels are bytes
                offset -= amount * forward.input_mean[column]
            else:
                amount *= forward.weight_scales[1]
            changes.columns[weights] = column
            changes.amounts[weights] = amount
            weights += 1
        changes.neurons[rows] = neuron
        changes.offsets[rows] = offset
        changes.starts[rows + 1] = weights
        rows += 1
    return rows


@inline
def _activate(forward: ForwardPass, preactivation: Pack) -> Pack:
    return max(preactivation, 0) if forward.relu else tanh(preactivation)


@inline
def _change_neuron(
    forward: ForwardPass, changes: Changes, pack: int, row: int, first_row: int, keep: bool
) -> None:
    """Find how one neuron's activation changes, and add what its changed output weights do."""
    inputs = len(forward.input_mean)
    pixels = forward.pixels[pack]
    neuron = changes.neurons[row]
    start = changes.starts[row]
    stop = changes.starts[row + 1]
    before = load_row(forward.hidden[pack], neuron)
    after = before + changes.offsets[row]
    output_weights_change = False
    for i in range(start, stop):
        if changes.columns[i] < inputs:
            after += changes.amounts[i] * load_row(pixels, changes.columns[i])
        else:
            output_weights_change = True
    activation = _activate(forward, after)
    store(changes.activation_changes, row - first_row, 0, activation - _activate(forward, before))
    if output_weights_change:
        for i in range(start, stop):
            output = changes.columns[i] - inputs
            if output >= 0:
                updated = load_row(changes.outputs, output) + changes.amounts[i] * activation
                store(changes.outputs, output, 0, updated)
    if keep:
        store(forward.hidden[pack], neuron, 0, after)


@inline
def _changed_score(
    forward: ForwardPass,
    changes: Changes,
    pack: int,
    k: int,
    first_row: int,
    stop_row: int,
    keep: bool,
) -> Pack:
    """The score of class k, whose changed neurons are the rows from `first_row` to `stop_row`.

    An output changes by Δweight · new activation + old weight · Δactivation, over those neurons.
    """
    outputs = len(changes.outputs)
    for output in range(outputs):
        store(changes.outputs, output, 0, load_row(forward.outputs[pack], k * outputs + output))
    for row in range(first_row, stop_row):
        _change_neuron(forward, changes, pack, row, first_row, keep)
    score = filled(load_row(changes.outputs, 0), 0)
    for output in range(outputs):
        preactivation = load_row(changes.outputs, output)
        for row in range(first_row, stop_row):
            weight = forward.output_weights[np.uintp(changes.neurons[row]), output]
            preactivation += weight * load_row(changes.activation_changes, row - first_row)
        score += tanh(preactivation) * (1 / outputs)
        if keep:
            store(forward.outputs[pack], k * outputs + output, 0, preactivation)
    return score


@inline
def _loss(forward: ForwardPass, labels: np.ndarray, scores: np.ndarray) -> Pack:
    """Each image's loss, from one pack's labels and scores (class, image). The padding's is 0."""
    zero = filled(load_row(scores, 0), 0)
    own_score = zero
    is_image = zero
    for k in range(len(scores)):
        own_score = own_score + load_row(labels, k) * load_row(scores, k)
        is_image = is_image + load_row(labels, k)
    margin = own_score + _LARGEST_LEAD
    hinge_loss = zero
    for k in range(len(scores)):
        # The image's own class gets a lead so large that it counts for nothing.
        lead = own_score - load_row(scores, k) + 2 * _LARGEST_LEAD * load_row(labels, k)
        margin = min(margin, lead)
        shortfall = max(forward.hinge - lead, 0)
        hinge_loss = hinge_loss + shortfall * shortfall
    # The hinge loss sums over all other classes. Against the rival alone, many would stay tied.
    if forward.hinge:
        return is_image * hinge_loss
    # 1.75 less the published fitness, 0.75·margin + 0.25·sign. The best margin, 2, then costs 0.
    sign = min(max(margin * (1 / TIE), -1), 1)
    return is_image * (1.75 - 0.75 * margin - 0.25 * sign)


@part
def _write_losses(
    forward: ForwardPass, changes: Changes, rows: int, pack: int, keep: bool, losses: np.ndarray
) -> None:
    """Write `losses[pack]` under the changes. If `keep`, update that pack's forward pass too."""
    neurons_per_class = len(changes.activation_changes)
    first_row = 0
    for k in range(len(changes.scores)):
        stop_row = first_row
        while stop_row < rows and changes.neurons[stop_row] < (k + 1) * neurons_per_class:
            stop_row += 1
        if stop_row > first_row:
            score = _changed_score(forward, changes, pack, k, first_row, stop_row, keep)
        else:
            score = load_row(forward.scores[pack], k)
        store(changes.scores, k, 0, score)
        if keep:
            store(forward.scores[pack], k, 0, score)
        first_row = stop_row
    store(losses, pack, 0, _loss(forward, forward.labels[pack], changes.scores))


@kernel
def race_candidates(
    candidates: np.ndarray,
    improvements: np.ndarray,
    packs: np.ndarray,
    tolerance: float,
    best_losses: np.ndarray,
    trial_losses: np.ndarray,
    tissue: Tissue,
    draft: Draft,
    forward: ForwardPass,
    changes: Changes,
) -> None:
    """Compare candidates in turn with the best so far, pack by pack.

    A candidate drops out once it trails by `tolerance` paired standard errors. One that ends ahead
    becomes the best. With a `tolerance` of 0, candidates are only measured: none drops out, and
    `best_losses` stays as it is.

    Args:
        candidates: (candidate, event, column).
        improvements: (candidate,): gets the best's summed loss less each candidate's, over the
            packs that it was tried on.
        packs: the numbers of the packs to try, in order.
        tolerance: in paired standard errors.
        best_losses: (pack, image): of the best so far.
        trial_losses: (pack, image): working memory.
    """
    racing = tolerance != 0
    for number in range(len(candidates)):
        rows = _find_changes(candidates[number], tissue, draft, forward, changes)
        if racing and rows == 0:
            improvements[number] = 0.0
            continue
        improvement = 0.0
        squares = 0.0
        for i in range(len(packs)):
            _write_losses(forward, changes, rows, packs[i], False, trial_losses)
            differences = load_row(best_losses, packs[i]) - load_row(trial_losses, packs[i])
            improvement += total(differences)
            squares += total(differences * differences)
            may_drop_out = racing and (i + 1) % _PACKS_PER_CHECK == 0
            if may_drop_out and improvement <= -tolerance * np.sqrt(squares):
                break
        improvements[number] = improvement
        if racing and improvement > 0:
            for pack in packs:
                store(best_losses, pack, 0, load_row(trial_losses, pack))


@kernel
def update_forward_pass(
    events: np.ndarray, tissue: Tissue, draft: Draft, forward: ForwardPass, changes: Changes
) -> None:
    """Update the forward pass for the events. Call this before the body undergoes them."""
    rows = _find_changes(events, tissue, draft, forward, changes)
    for pack in range(len(forward.losses)):
        _write_losses(forward, changes, rows, pack, True, forward.losses)
    for row in range(rows):
        for i in range(changes.starts[row], changes.starts[row + 1]):
            output = changes.columns[i] - len(forward.input_mean)
            if output >= 0:
                forward.output_weights[changes.neurons[row], output] += changes.amounts[i]
