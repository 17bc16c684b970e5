"""Load the policies that a spec includes, depth first, and merge them into its draft."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from os.path import normpath
from pathlib import Path

from safetyspec.core import limits
from safetyspec.core.diagnostics import AlreadyReported, Fault, Log, located, suggestion
from safetyspec.core.files import real
from safetyspec.spec import draft
from safetyspec.spec.policies.scoping import Renaming, marked
from safetyspec.spec.read.sections import ANY_NAME
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import RESERVED
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Numeral

_SECTIONS = ("values", "metrics", "possibilities", "distributions", "harms", "requirements")


class Includer:
    def __init__(self, load_one: Callable[[Path], draft.Draft], log: Log) -> None:
        """Take `load_one`, which reads a single file and leaves its `include` as written."""
        self._load_one, self._log = load_one, log
        self._loaded = 0

    def merged(
        self, written: draft.Draft, visible: Mapping[str, str], above: tuple[Path, ...] = ()
    ) -> draft.Draft:
        """Merge the policies of a draft into it. `visible` maps private distributions to their full names."""
        policies = []
        for entry in written.includes:
            with self._log.attempt(entry.file.span):
                policies.append(self._policy(entry, written, visible, (*above, written.path)))
        broken = {name: key for each in (*policies, written) for name, key in each.broken.items()}
        if len(policies) < len(written.includes):
            broken[ANY_NAME] = "include"
        sections = {
            key: tuple(part for each in (*policies, written) for part in getattr(each, key))
            for key in _SECTIONS
        }
        sections["harms"] = tuple(_without_copies(sections["harms"]))
        names: dict[str, draft.Declared] = {}
        for key, section in sections.items():
            sections[key] = tuple(self._distinct(section, {} if key == "requirements" else names))
        return replace(
            written,
            **sections,  # type: ignore[arg-type]
            includes=tuple(entry for each in policies for entry in each.includes),
            constraints=tuple(claim for each in (*policies, written) for claim in each.constraints),
            waivers=tuple(waiver for each in (*policies, written) for waiver in each.waivers),
            inputs=tuple(dict.fromkeys(file for each in (written, *policies) for file in each.inputs)),
            broken=broken,
        )

    def _policy(
        self, entry: draft.Include, outer: draft.Draft, visible: Mapping[str, str], above: tuple[Path, ...]
    ) -> draft.Draft:
        """Load one entry with all that it includes. Its `includes` start with the entry itself."""
        written = marked(self._read(entry, above), entry.name)
        assert written.policy is not None
        self._refuse_reserved(written)
        renaming = Renaming(written, entry.name, visible)
        written = renaming.apply(written)
        written = replace(
            written,
            under=_default(entry, written, outer),
            values=tuple(self._with_arguments(entry, written)),
            harms=tuple(_with_threshold(harm, written, entry.name) for harm in written.harms),
        )
        resolved = replace(
            entry, default=written.under, policy=written.policy, harm_threshold=written.harm_threshold
        )
        written = self.merged(written, renaming.distributions, above)
        return replace(written, includes=(resolved, *written.includes))

    def _read(self, entry: draft.Include, above: tuple[Path, ...]) -> draft.Draft:
        path = entry.file.path
        self._loaded += 1
        if self._loaded > limits.INCLUDES:
            raise Fault("too-large", f"this spec includes more than the limit of {limits.INCLUDES} policies")
        if "\0" in entry.file.text:
            raise Fault("unreadable-file", "a path cannot hold a null character")
        if real(shorter := Path(normpath(path))) == real(path):
            path = shorter
        if real(path) in map(real, above):
            circle = " → ".join(each.as_posix() for each in (*above, path))
            raise Fault("circular", f"policies include each other in a circle: {circle}")
        with located(entry.file.span):
            written = self._load_one(path)
        if written.policy is None:
            if ANY_NAME in written.broken:
                raise AlreadyReported
            hint = 'only a policy can be included: add "policy: {}" to that file'
            raise Fault("not-a-policy", f'"{entry.file.text}" is not a policy', None, hint)
        return written

    def _refuse_reserved(self, written: draft.Draft) -> None:
        for each in (*written.values, *written.possibilities, *written.metrics):
            word = each.name.casefold()
            if word in RESERVED and (STATISTICS[word].is_word or isinstance(each, draft.Metric)):
                message = f"in a policy, {each.name} is always the built-in statistic"
                self._log.error("repeated-name", message, each.span, "give this another name")

    def _with_arguments(
        self, entry: draft.Include, written: draft.Draft
    ) -> Iterator[draft.Value | draft.ValueFile]:
        """Yield the policy's values, with each parameter set by the entry's `with` or left at its default."""
        arguments = {f"{entry.name}/{each.name}": each for each in entry.arguments}
        parameters = [each.name for each in written.values if isinstance(each, draft.Parameter)]
        for name, argument in arguments.items():
            if name not in parameters and name not in written.broken:
                known = [each.removeprefix(f"{entry.name}/") for each in parameters]
                message = f'{entry.file.text} has no parameter "{argument.name}"'
                hint = suggestion(argument.name, known, "parameters") or "with sets only parameters"
                self._log.error("unknown-parameter", message, argument.span, hint)
        for value in written.values:
            if not isinstance(value, draft.Parameter):
                yield value
                continue
            name = value.name.removeprefix(f"{entry.name}/")
            # What a policy gives to another is part of that policy, so `--set` does not reach it.
            value = replace(value, option=None if entry.span.policy else f"{entry.name}.{name}")
            if given := arguments.get(value.name):
                span = given.span._replace(policy=entry.name)
                value = replace(value, span=span, expression=given.expression, is_set=True)
            elif not value.is_set:
                value = replace(value, span=entry.span._replace(policy=entry.name))
            yield value

    def _distinct(
        self, section: tuple[draft.Declared, ...], seen: dict[str, draft.Declared]
    ) -> Iterator[draft.Declared]:
        """Yield the declarations whose names are free, and log the others."""
        for each in section:
            if (first := seen.setdefault(each.name, each)) is each:
                yield each
            else:
                message = f'"{each.name}" is already declared in {first.span.file}, on line {first.span.line}'
                hint = "a spec can add to a policy, but not replace any part of it"
                if first.span[:3] == each.span[:3]:
                    hint = "this policy is included twice, and its harm would differ between the two"
                self._log.error("repeated-name", message, each.span, hint)


def _default(entry: draft.Include, written: draft.Draft, outer: draft.Draft) -> Scalar | None:
    """Choose a policy's default distribution. No outer default takes a claim from one of its own."""
    own = written.under
    if entry.under and own and any(each.name == own.text for each in written.distributions):
        message = f"{entry.file.text} defaults to a distribution of its own, which under cannot replace"
        raise Fault("misplaced-key", message, entry.under.span, "remove under")
    return entry.under or own or (None if written.distributions else outer.under)


def _with_threshold(harm: draft.Harm, written: draft.Draft, policy: str) -> draft.Harm:
    """Give a harm its policy's `harm_threshold`, so that the spec's does not apply to it."""
    if harm.threshold is not None or harm.cost is None:
        return harm
    return replace(harm, threshold=written.harm_threshold or Numeral(harm.span, "0", 0), pool=policy)


def _without_copies(harms: tuple[draft.Harm, ...]) -> Iterator[draft.Harm]:
    """Keep once the harm of a policy that is included twice, unless it reads the policy's private names."""
    seen = set()
    for harm in harms:
        key = real(Path(harm.span.file)), harm.name, tuple(draft.expressions(harm))
        if key not in seen:
            seen.add(key)
            yield harm
