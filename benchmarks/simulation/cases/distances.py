"""Distances between two samples, and between two columns of one."""

from collections.abc import Iterator

from simulation.populations import Case, chance, population


def cases() -> Iterator[Case]:
    # Two equally likely ends have the most variance, and a fine grid the most thresholds.
    ends = population("x y", [(0, 10)] * 2, lambda x, y: chance(0.65, x) * chance(0.35, y))
    alike = population("x y", [range(40)] * 2, lambda x, y: 1)
    shifted = population("x y", [range(40)] * 2, lambda x, y: 10 + x)
    opposed = population("x y", [(0, 10)] * 2, lambda x, y: chance(0.6, x) * (x != y))
    for name in ("ks", "wasserstein"):
        for each in (ends, alike, shifted):
            yield Case(f"{name}(p ‖ q)", each, f"{name}(x || y)", two_samples=True)
        yield Case(f"{name}(p ‖ q)", opposed, f"{name}(x || y)")
