"""Assign each `--set` and `--data` to its specs, and check that some requirement reads it."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

from safetyspec.core.diagnostics import Log
from safetyspec.review.reads import reads
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bound import Spec

_HINTS = {
    "value": "use it in a requirement, or leave it out of --set or values=",
    "distribution": "use it in a requirement, or leave it out of --data or data=",
}


def settable(written: draft.Draft) -> dict[str, str]:
    """Map each name that `--set` takes to its value's name. Of a policy, it takes only the parameters."""
    values = [each for each in written.values if isinstance(each, draft.Value)]
    options = {each.option: each.name for each in values if isinstance(each, draft.Parameter) and each.option}
    return options | {each.name: each.name for each in values if not each.span.policy}


def replaceable(written: draft.Draft) -> list[str]:
    own = (each for each in written.distributions if not each.span.policy)
    samples = {each.name: each.body for each in own if isinstance(each.body, draft.Data)}
    files = (
        each.name for each in written.values if isinstance(each, draft.ValueFile) and not each.span.policy
    )
    return [
        *samples,
        *files,
        *(f"{name}.{each.name}" for name, data in samples.items() for each in data.join),
    ]


def own_options(options: Options, written: draft.Draft) -> Options:
    """Drop the overrides that are meant for other specs."""
    own = (each for each in written.values if not each.span.policy)
    files = tuple(f"{each.name}." for each in own if isinstance(each, draft.ValueFile))
    values = {
        name: each
        for name, each in options.values.items()
        if name in settable(written) or name.startswith(files)
    }
    data = {name: each for name, each in options.data.items() if name in replaceable(written)}
    return replace(options, values=values, data=data)


def _is_under(name: str, distributions: Container[str]) -> bool:
    """Tell whether a name is that of one of the distributions, or of a file that one of them joins."""
    return name in distributions or name.rpartition(".")[0] in distributions


class Overrides:
    """Counts, for each override, the specs of a run that may still read it."""

    def __init__(self, options: Options, drafts: Sequence[draft.Draft]) -> None:
        self._options = options
        self._readers = Counter(key for written in drafts for key in self._meant_for(written))

    def _meant_for(self, written: draft.Draft) -> list[tuple[str, str]]:
        own = own_options(self._options, written)
        values = {each.name for each in written.values}
        files = (("value" if name in values else "distribution", name) for name in own.data)
        return [*(("value", name) for name in own.values), *files]

    def report_unread(self, spec: Spec, log: Log) -> None:
        """Log an error for each override that this spec does not read, if it was the last that could."""
        if not (overrides := self._meant_for(spec.draft)):
            return
        declared = settable(spec.draft)
        read = reads(spec, {declared.get(name, name) for name in self._options.values})
        for noun, name in overrides:
            full = declared.get(name, name)
            is_read = full in read.names if noun == "value" else _is_under(name, read.distributions)
            if is_read:
                continue
            self._readers[noun, name] -= 1
            if not self._readers[noun, name]:
                section = spec.draft.values if noun == "value" else spec.draft.distributions
                span = next(each.span for each in section if f"{full}.".startswith(f"{each.name}."))
                message = f"no requirement reads the {noun} {name}, so replacing it changes nothing"
                log.error("idle-override", message, span, _HINTS[noun])
