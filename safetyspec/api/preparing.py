"""Take a spec as far as every command does before it evaluates: load, bind and validate."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from safetyspec.core import limits
from safetyspec.core.diagnostics import Diagnostic, Log, suggestion
from safetyspec.core.records import record
from safetyspec.engine import scheduler
from safetyspec.review import bounds
from safetyspec.review.overrides import Overrides, own_options, replaceable, settable
from safetyspec.spec import draft
from safetyspec.spec.bind.binder import Binder
from safetyspec.spec.bind.driver import bind
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bound import Spec
from safetyspec.spec.load import load
from safetyspec.spec.policies.standalone import policy_alone
from safetyspec.syntax.tree import Expression

# Binding takes a few dozen frames for each level that an expression may nest.
_FRAMES = 60 * limits.NESTING
_LIMIT_LOCK = threading.Lock()


@record
class RequirementFilter:
    """Select the requirements with any of these ids or tags, or all if none is given."""

    only: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    def takes(self, requirement: draft.Requirement) -> bool:
        if not self.only and not self.tags:
            return True
        return any(name in self.only for name in _names(requirement)) or any(
            tag in self.tags for tag in requirement.tags
        )


def _names(requirement: draft.Requirement) -> list[str]:
    """List a requirement's id, and the names of the policies that it comes from."""
    policies = accumulate(filter(None, requirement.span.policy.split("/")), "{}/{}".format)
    return [requirement.name, *policies]


EVERYTHING = RequirementFilter()


def _move_recursion_limit(frames: int) -> None:
    """Add to the recursion limit. A relative change is undone correctly when checks overlap in threads."""
    with _LIMIT_LOCK:
        sys.setrecursionlimit(sys.getrecursionlimit() + frames)


@contextmanager
def working(log: Log) -> Iterator[ExitStack]:
    """Raise the recursion limit and silence numpy's warnings. Yield a stack that is closed on exit."""
    _move_recursion_limit(_FRAMES)
    try:
        with np.errstate(all="ignore"), ExitStack() as resources:
            yield resources
    except RecursionError:
        log.error("too-deep", f"names are defined through each other past the limit of {limits.NESTING} deep")
    finally:
        _move_recursion_limit(-_FRAMES)


def unmatched(
    drafts: Sequence[draft.Draft], options: Options, selection: RequirementFilter = EVERYTHING
) -> Iterator[Diagnostic]:
    """Yield an error for each name in `--set`, `--data`, `--only` or `--tag` that no spec has."""
    values = [name for each in drafts for name in (*settable(each), *own_options(options, each).values)]
    samples = [name for each in drafts for name in replaceable(each)]
    requirements = [each for written in drafts for each in written.requirements]
    ids = [name for each in requirements for name in _names(each)]
    tags = [tag for each in requirements for tag in each.tags]
    for asked, known, message, nouns in (
        (options.values, values, 'there is no value "{}" to set', "values"),
        (options.data, samples, 'there is no data distribution "{}" to replace', "ones"),
        (selection.only, ids, 'there is no requirement "{}"', "ids"),
        (selection.tags, tags, 'there is no requirement tagged "{}"', "tags"),
    ):
        for name in asked:
            if name not in known:
                hint = suggestion(name, list(dict.fromkeys(known)), nouns)
                yield Diagnostic("error", "unknown-name", message.format(name), None, hint)


def load_safely(path: Path, log: Log) -> draft.Draft:
    """Load a spec, and log an error in place of a `RecursionError`."""
    with working(log):
        return load(path, log)
    return draft.Draft(path)


def loaded(path: Path, options: Options, log: Log) -> draft.Draft:
    """Load the one spec of a command, and log each name in the options that it does not have."""
    written = load_safely(path, log)
    if written.policy:
        log.add(policy_alone(written.policy.span).diagnostic)
    if not log.failed:
        log.extend(unmatched([written], options))
    return written


def prepared(
    written: draft.Draft,
    options: Options,
    log: Log,
    resources: ExitStack,
    asked: tuple[Expression, ...] = (),
    overrides: Overrides | None = None,
) -> tuple[Spec, Binder]:
    """Bind and validate a spec, inside `working`. It can be evaluated unless the log has failed."""
    spec, binder = bind(written, options, log, resources, asked)
    if not log.failed:
        (overrides or Overrides(options, [written])).report_unread(spec, log)
        bounds.review(spec, log)
        scheduler.validate(spec, log)
    return spec, binder


def bind_unopened(
    written: draft.Draft, options: Options, log: Log, resources: ExitStack
) -> tuple[Spec, Binder]:
    """Bind and validate without opening data. Leave out, with a note, what needs an absent values file."""
    own = Log()
    own.extend(log.diagnostics)
    spec, binder = bind(written, replace(options, open_data=False), own, resources)
    if not own.failed:
        scheduler.validate(spec, own)
    for found in own.diagnostics:
        log.add(replace(found, level="note") if found.code == "awaited-number" else found)
    if len(spec.sources) < len(written.distributions) and not log.failed:
        spec = replace(spec, requirements=(), harms=())  # any of them may belong to one that was left out
    return spec, binder
