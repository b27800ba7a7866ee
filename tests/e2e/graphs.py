"""Made-up graphs that several suites share."""
import random


def two_sides(nodes=400):
    """Neighbours on a ring, mostly of opposite parity. Formulas do badly, and a model well."""
    dice = random.Random(1)
    return [(a, (a + step) % nodes) for a in range(nodes) for step in range(1, 30)
            if dice.random() < (0.4 if step % 2 else 0.04)]
