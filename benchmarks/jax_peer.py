"""The static grid's step in JAX, the fastest peer: jit and scan, over a population."""

import jax
import jax.numpy as jnp


def blur(planes, axis):
    padded = jnp.pad(planes, [(1, 1) if a == axis else (0, 0) for a in range(3)])
    size = planes.shape[axis]
    before, after = (jax.lax.slice_in_dim(padded, i, i + size, axis=axis) for i in (0, 2))
    return (before + 2 * planes + after) / 4


def step(layers, states, chemicals):
    (hidden_bias, hidden_weights), (output_bias, output_weights) = layers
    chemicals = blur(blur(chemicals, 2), 1)
    ringed = jnp.pad(chemicals, ((0, 0), (1, 1), (1, 1)))
    sides = ringed[:, :-2, 1:-1], ringed[:, 2:, 1:-1], ringed[:, 1:-1, :-2], ringed[:, 1:-1, 2:]
    inputs = jnp.concatenate([states, *sides])
    hidden = jnp.tanh(hidden_weights @ inputs.reshape(len(inputs), -1) + hidden_bias)
    drives = (output_weights @ hidden + output_bias).reshape(-1, *inputs.shape[1:])
    return jnp.tanh(drives[: len(states)]), jnp.tanh(drives[len(states) :] + chemicals)


def as_layers(mlp, genomes):
    """(bias, weights) per layer."""
    return [(jnp.array(each[..., :1]), jnp.array(each[..., 1:])) for each in mlp.layers(genomes)]


def population_runners(mlp, side, steps):
    """Two ways to develop a population, of which the faster depends on the size."""

    def develop(layers):
        def advance(values, _):
            values = step(layers, *values)
            return values, sum(jnp.sum(planes**2) for planes in values)

        start = jnp.zeros((mlp.states, side, side)), jnp.zeros((mlp.chemicals, side, side))
        return jax.lax.scan(advance, start, length=steps)

    return jax.jit(jax.vmap(develop)), jax.jit(lambda layers: jax.lax.map(develop, layers))


def gradient(mlp, target, steps, motion_weight):
    """`jax.grad` of the loss that `Unrolled` descends, as a function of (heads, layers)."""
    scale = 1 / jnp.sum(jnp.maximum(target, 1 - target) ** 2)

    def loss(genome):
        heads, layers = genome
        start = jnp.zeros((mlp.states, *target.shape)), jnp.zeros((mlp.chemicals, *target.shape))
        before, _ = jax.lax.scan(lambda v, _: (step(layers, *v), None), start, length=steps - 1)
        before, after = jnp.concatenate(before), jnp.concatenate(step(layers, *before))
        grown = (1 + jnp.tanh(heads[0, 0] + jnp.tensordot(heads[0, 1:], after, 1))) / 2
        motion = jnp.sqrt(scale * jnp.sum((after - before) ** 2) + 1e-11)
        return scale * jnp.sum((grown - target) ** 2) + motion_weight * motion

    return jax.jit(jax.value_and_grad(loss))
