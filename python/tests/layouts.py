"""Seeded random cases, and the same values in other layouts."""

import os

import numpy as np

SEED = int(os.environ.get("TILEPOOL_TEST_SEED", 1))
SCALE = int(os.environ.get("TILEPOOL_TEST_SCALE", 1))


def generators(count):
    return (np.random.default_rng([SEED, number]) for number in range(count * SCALE))


def scrambled(rng, x):
    """Returns a copy whose axes lie in any order in memory, some reversed and some with gaps."""
    order = rng.permutation(x.ndim)
    steps = rng.choice([1, 1, 1, -1, 2], x.ndim)
    stored = np.zeros([x.shape[axis] * abs(steps[axis]) for axis in order], x.dtype)
    copy = stored.transpose(np.argsort(order))[(*(slice(None, None, n) for n in steps), ...)]
    copy[...] = x
    return copy
