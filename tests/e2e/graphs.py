"""Made-up graphs that several suites share."""
import random


def two_sides(nodes=400):
    """Neighbours on a ring, mostly of opposite parity. Formulas do badly, and a model well."""
    dice = random.Random(1)
    return [(a, (a + step) % nodes) for a in range(nodes) for step in range(1, 30)
            if dice.random() < (0.4 if step % 2 else 0.04)]


def dated_two_sides():
    """The same edges as the API takes them: one an hour, in random order."""
    pairs = two_sides()
    random.Random(2).shuffle(pairs)
    return [dict(source=str(a), target=str(b), time=dict(seconds=1_500_000_000 + 3600 * hour))
            for hour, (a, b) in enumerate(pairs)]
