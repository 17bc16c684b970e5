"""Run several GROUP BYs in one scan: repeat each row once per layer, and group by the layer too."""

from collections.abc import Sequence

from safetyspec.core.records import record
from safetyspec.models.data.engine import Engine, commas


@record
class Stack:
    engine: Engine
    layers: int

    def of(self, rows: str) -> str:
        """Write a FROM item that repeats the rows, with one more column: `layer`."""
        if self.layers == 1:
            return f"(SELECT *, 0 AS layer FROM {rows})"
        return self.engine.repeated(rows, self.layers)

    def pick(self, choices: Sequence[str]) -> str:
        """Write an expression that is `choices[layer]`, as a balanced tree of CASEs."""

        def between(start: int, stop: int) -> str:
            if len(set(choices[start:stop])) == 1:
                return choices[start]
            middle = (start + stop) // 2
            return (
                f"CASE WHEN layer < {middle} THEN {between(start, middle)} ELSE {between(middle, stop)} END"
            )

        return between(0, self.layers)

    def slots(self, prefix: str, lists: Sequence[Sequence[str]]) -> dict[str, str]:
        """Write columns that hold each layer's own list of numbers, padded with 0."""
        return {
            f"{prefix}{slot}": self.pick([each[slot] if slot < len(each) else "0e0" for each in lists])
            for slot in range(max(map(len, lists)))
        }


def aliased(*columns: dict[str, str]) -> str:
    return commas(f"{sql} AS {name}" for each in columns for name, sql in each.items())
