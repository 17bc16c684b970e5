"""Format numbers for people."""

import math
from collections.abc import Iterable, Mapping


def figure(value: float, beside: Iterable[float] = (), *, percent: bool = False, digits: int = 3) -> str:
    """Round to a few digits, or more if those would reach or pass a number that it is `beside`."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else str(value)
    scale = 100 if percent else 1
    marks = [float(f"{mark * scale:.15g}") for mark in beside]
    shown = float(f"{value * scale:.15g}") + 0.0
    whole = len(str(int(abs(shown))))
    for precision in range(max(digits, whole if whole <= 15 else 0), 18):
        rounded = float(f"{shown:.{precision}g}")
        if all((rounded > mark, rounded < mark) == (shown > mark, shown < mark) for mark in marks):
            break
    text = f"{rounded:,.15g}" if 1e-4 <= abs(rounded) < 1e15 or not rounded else f"{rounded:.{precision}g}"
    return text.replace("e-0", "e-") + "%" * percent


def confidence_level(level: float) -> str:
    """Format a confidence level as a percentage, which is never rounded up to 100%."""
    return figure(level, [1], percent=True, digits=6)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def assignments(values: Mapping[str, float | str]) -> str:
    """Format a group or a world as `a = x, b = 0.3`."""
    shown = (value if isinstance(value, str) else figure(value, digits=6) for value in values.values())
    names = (f"({name})" if {*name} & {*"=<>"} else name for name in values)  # an event, as a variable
    return ", ".join(f"{name} = {value}" for name, value in zip(names, shown, strict=True))
