"""Seeded random input. HEXDB_FUZZ=100 runs each fuzz test for a hundred times as long."""

import os
from random import Random


def rounds(count):
    """A generator for each input, so that a failure can be repeated from its seed alone."""
    return ((seed, Random(seed)) for seed in range(count * int(os.environ.get("HEXDB_FUZZ", 1))))


def garbled(random, text, pieces):
    """The text with a few typing mistakes."""
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(text) + 1)
        text = text[:at] + random.choice(["", *pieces]) + text[at + random.randint(0, 2) :]
    return text
