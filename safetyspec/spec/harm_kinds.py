"""Select entries of `harms` by class or by unit, as `harm(class = critical)` and `risk(unit = EUR)` do."""

from collections.abc import Iterable
from typing import NamedTuple

from safetyspec.spec.draft import Harm
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Comparison, Expression, Name, Quoted


class Selector(NamedTuple):
    key: str  # `class` or `unit`
    wanted: str

    def of(self, harm: Harm) -> str | None:
        """Return the harm's own class or unit."""
        return harm.unit if self.key == "unit" else harm.severity

    def select(self, harms: Iterable[Harm]) -> list[Harm]:
        return [harm for harm in harms if self.of(harm) == self.wanted]


def selector(argument: Expression) -> Selector | None:
    """Read `class = …` or `unit = …`. Return None for any other argument."""
    match argument:
        case Comparison(_, (Name(_, ("class" | "unit" as key,)), value), ("=",)):
            return Selector(key, value.text if isinstance(value, Quoted) else show(value).strip("`"))
    return None


def units(harms: Iterable[Harm]) -> list[str | None]:
    """List the distinct units of the entries that have a cost."""
    return list(dict.fromkeys(harm.unit for harm in harms if harm.cost is not None))
