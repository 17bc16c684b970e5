"""Define what `import safetyspec` offers. It prints nothing, and changes no state of the process."""

import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, SupportsFloat

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import Gate, HarmSummary, Result, Run, SpecReport
from safetyspec.reports import RUN, Display
from safetyspec.reports.escaping import masked

if TYPE_CHECKING:
    from safetyspec.spec.bind.interface import Options

Engine = Literal["duckdb", "spark"] | None


class SpecError(Exception):
    """The spec, a file that it reads or an argument is wrong. `diagnostics` says where and why.

    >>> try:
    ...     check("absent.yaml")
    ... except SpecError as error:
    ...     print([found.code for found in error.diagnostics])
    ['missing-file']
    """

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(map(_masked, diagnostics))
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        errors = tuple(found for found in self.diagnostics if found.level == "error")
        return RUN.render("terminal", Run((SpecReport("", diagnostics=errors),), "lint"), Display()).rstrip()


class Report:
    """What `check` found. It is true only if it passed, prints as text, and shows as HTML in a notebook."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def verdict(self) -> Gate:
        """`"pass"`, `"fail"` or `"inconclusive"`."""
        return self._run.verdict

    @property
    def passed(self) -> bool:
        """Whether the gate is open. What is inconclusive has not passed."""
        return self.verdict == "pass"

    @property
    def results(self) -> tuple[Result, ...]:
        """One for each requirement, distribution and group, in the spec's order."""
        return tuple(result for spec in self._run.specs for result in spec.results)

    @property
    def harms(self) -> tuple[HarmSummary, ...]:
        """Each harm under each distribution, with its cost, threshold, probability and risk."""
        return tuple(harm for spec in self._run.specs for harm in spec.harms)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Warnings about the spec itself."""
        return tuple(found for spec in self._run.specs for found in spec.diagnostics)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON report, as `json.loads` would give it."""
        from safetyspec.reports.json import document

        return document(self._run)

    def raise_for_verdict(self) -> None:
        """Unless the gate is open, raise an `AssertionError` that says what did not pass, and why."""
        __tracebackhide__ = True  # pytest then points at the caller
        if not self.passed:
            unmet = RUN.render("terminal", self._run, Display(verbosity=-1)).rstrip()
            raise AssertionError(f"the verdict is {self.verdict}\n\n{unmet}")

    def __bool__(self) -> bool:
        return self.passed  # or `assert check(...)` could never fail

    def __str__(self) -> str:
        return RUN.render("terminal", self._run, Display()).rstrip()

    def __repr__(self) -> str:
        from safetyspec.reports.wording import tally

        return f"<Report {self.verdict}: {tally(self._run)}>"

    def _repr_html_(self) -> str:
        from safetyspec.reports.html import fragment

        return fragment(self._run)


def check(
    spec: str | os.PathLike[str],
    *,
    data: Mapping[str, object] | None = None,
    values: Mapping[str, SupportsFloat] | None = None,
    only: str | Iterable[str] = (),
    tags: str | Iterable[str] = (),
    strict: bool = False,
    engine: Engine = None,
) -> Report:
    """Evaluate the requirements of one spec.

    Args:
        spec: The spec's file.
        data: Replacements for the files of `data` distributions, by name: each a path, or a pandas,
            Polars, Arrow or Spark table.
        values: Replacements for `values`, by name.
        only: Check just the requirements with these ids.
        tags: Check just the requirements with one of these tags.
        strict: Let warnings, and requirements of severity `warning`, close the gate too.
        engine: Where `data` is aggregated.

    Raises:
        SpecError: The spec, its inputs or these arguments are wrong. A requirement that fails raises nothing.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     spec = Path(folder, "coin.yaml")
        ...     _ = spec.write_text('''
        ...         values: {floor: 0.4}
        ...         distributions: {coin: {variables: side, counts: {heads: 48, tails: 52}}}
        ...         requirements: {fair: P(side = heads) >= floor}
        ...     ''')
        ...     report, stricter = check(spec), check(spec, values={"floor": 0.5})
        >>> report.verdict, stricter.verdict
        ('pass', 'fail')
        >>> [(result.id, result.value) for result in report.results]
        [('fair', 0.48)]
        >>> stricter.raise_for_verdict()  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        AssertionError: the verdict is fail...
    """
    from safetyspec.api.checking import check_all
    from safetyspec.api.preparing import RequirementFilter

    __tracebackhide__ = True
    options = options_of(data, values, engine)
    report = Report(
        check_all([Path(spec)], options, RequirementFilter(as_tuple(only), as_tuple(tags)), strict)
    )
    if report.verdict == "error":
        raise SpecError(report.diagnostics)
    return report


def options_of(
    data: Mapping[str, object] | None, values: Mapping[str, SupportsFloat] | None, engine: Engine
) -> "Options":
    """Validate the arguments that stand for `--data`, `--set` and `--engine`."""
    from safetyspec.spec.bind.interface import Options

    if engine not in (None, "duckdb", "spark"):
        raise _misuse(f'there is no engine "{engine}"', "the engines are duckdb and spark")
    return Options(
        values={name: finite_number(name, value) for name, value in (values or {}).items()},
        data={
            name: Path(source) if isinstance(source, str | os.PathLike) else source
            for name, source in (data or {}).items()
        },
        engine=engine,
    )


def _masked(found: Diagnostic) -> Diagnostic:
    """Mask passwords, since loggers print an exception's arguments."""
    span = found.span and found.span._replace(source=masked(found.span.source))
    return replace(found, message=masked(found.message), hint=found.hint and masked(found.hint), span=span)


def as_tuple(words: str | Iterable[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def finite_number(name: str, value: object) -> float:
    is_truth = isinstance(value, bool) or getattr(getattr(value, "dtype", None), "kind", None) == "b"
    with suppress(TypeError, ValueError, OverflowError):  # an array, or a whole number past any float
        if isinstance(value, SupportsFloat) and not is_truth and math.isfinite(value):
            return float(value)
    raise _misuse(f'the value "{name}" needs a finite number, not {value!r:.60}')


def _misuse(message: str, hint: str | None = None) -> SpecError:
    return SpecError([Diagnostic("error", "usage", message, None, hint)])
