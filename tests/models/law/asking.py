"""Ask a spec for one figure, as a user would."""

import pytest

from tests import support


def checked(head: str, *claims: str):
    return support.check(head + "\nrequirements:\n" + "".join(f"  - {claim}\n" for claim in claims))


def errors(head: str, claim: str) -> list:
    return support.errors(checked(head, claim))


def verdict(head: str, claim: str) -> str:
    return support.results(head, claim)[0].verdict


def value(head: str, expression: str) -> float | None:
    """None if it is undefined."""
    (result,) = support.results(head, f"{expression} >= 0")
    return None if result.verdict == "inconclusive" else result.value


def law(call: str) -> str:
    return f"distributions:\n  x:\n    law: {call}"


def close(expected: float | None):
    return expected if expected is None else pytest.approx(expected, rel=1e-9, abs=0 if expected else 1e-14)
