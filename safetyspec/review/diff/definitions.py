"""Find the entries of `define` that only added requirements use, and that so cannot weaken a spec."""

from collections.abc import Collection
from dataclasses import replace

from safetyspec.core.outcomes import key
from safetyspec.review.mentions import closure, implied, words
from safetyspec.spec import draft
from safetyspec.spec.bound import Spec


def only_for(added: Collection[str], old: Spec, new: Spec) -> set[str]:
    """Name the definitions that the `added` requirements reach, and nothing else in either version."""
    own = _reached(new) - _reached(new, but=added) - _reached(old)
    return {each.name for each in new.draft.definitions if key(each.name) in own}


def without(names: Collection[str], declared: draft.Distribution) -> draft.Distribution:
    return replace(declared, define=tuple(each for each in declared.define if each.name not in names))


def _reached(spec: Spec, but: Collection[str] = ()) -> set[str]:
    """Follow the words of all but some requirements through `values`, `metrics` and `define`, in any case."""
    written = spec.draft
    behind: dict[str, set[str]] = {}
    for each in (*written.values, *written.metrics, *written.definitions):
        behind.setdefault(key(each.name), set()).update(map(key, words(each)))
    kept = tuple(each for each in written.requirements if each.name not in but)
    distributions = tuple(replace(each, define=()) for each in written.distributions)
    roots = replace(written, values=(), metrics=(), distributions=distributions, requirements=kept)
    start = words(roots, *written.possibilities) | implied(spec, kept)
    return closure(map(key, start), lambda word: behind.get(word, ()))
