"""Several aggregations in one scan: each row is repeated once a layer, and the layer joins the keys."""

from collections.abc import Sequence

from safetyspec.core.records import record
from safetyspec.models.data.engine import Engine, commas


@record
class Stack:
    engine: Engine
    layers: int

    def of(self, rows: str) -> str:
        """What goes after FROM, with one more column: `layer`."""
        if self.layers == 1:
            return f"(SELECT *, 0 AS layer FROM {rows})"
        return self.engine.repeated(rows, self.layers)

    def pick(self, choices: Sequence[str]) -> str:
        """In each layer, its own of these expressions."""

        def between(start: int, stop: int) -> str:
            if len(set(choices[start:stop])) == 1:
                return choices[start]
            middle = (start + stop) // 2
            return (
                f"CASE WHEN layer < {middle} THEN {between(start, middle)} ELSE {between(middle, stop)} END"
            )

        return between(0, self.layers)

    def slots(self, prefix: str, lists: Sequence[Sequence[str]]) -> dict[str, str]:
        """Columns that hold each layer's own list of numbers, and 0 past its end."""
        return {
            f"{prefix}{slot}": self.pick([each[slot] if slot < len(each) else "0e0" for each in lists])
            for slot in range(max(map(len, lists)))
        }


def aliased(*columns: dict[str, str]) -> str:
    return commas(f"{sql} AS {name}" for each in columns for name, sql in each.items())
