"""Attach the entries of `waivers` to their requirements, and hold each waiver to its policies' bounds."""

import datetime
from dataclasses import replace

from safetyspec.core.diagnostics import Log, suggestion
from safetyspec.core.figures import counted
from safetyspec.core.results import today
from safetyspec.spec import draft


def attached(written: draft.Draft, log: Log) -> draft.Draft:
    """Move each entry of `waivers` to the requirement that it names."""
    added: dict[str, list[draft.Waiver]] = {each.name: [] for each in written.requirements}
    is_complete = not log.failed  # otherwise the requirement may have been left out for a fault
    for waiver in written.waivers:
        assert waiver.requirement is not None
        policy, name = waiver.requirement.span.policy, waiver.requirement.text.strip()
        prefix = f"{policy}/" if policy else ""
        if prefix + name in added:
            added[prefix + name].append(waiver)
        elif is_complete:
            ids = [each.removeprefix(prefix) for each in added if each.startswith(prefix)]
            message = f'there is no requirement "{name}" to waive'
            log.error("unknown-requirement", message, waiver.requirement.span, suggestion(name, ids, "ids"))
    requirements = tuple(
        replace(each, waivers=(*each.waivers, *added[each.name])) if added[each.name] else each
        for each in written.requirements
    )
    for requirement in requirements:
        for waiver in requirement.waivers:
            for file, policy_terms in _governing(requirement, written):
                _check(waiver, requirement.name, file, policy_terms, log)
    return replace(written, requirements=requirements, waivers=())


def _governing(requirement: draft.Requirement, written: draft.Draft) -> list[tuple[str, draft.Policy]]:
    """List the policy that declares a requirement and each one above it, with their files."""
    owner = f"{requirement.span.policy}/"
    entries = [each for each in written.includes if owner.startswith(f"{each.name}/")]
    found = [(each.file.text, each.policy) for each in entries if each.policy]
    return [*found, (written.path.name, written.policy)] if written.policy else found


def _check(waiver: draft.Waiver, name: str, file: str, policy: draft.Policy, log: Log) -> None:
    span = waiver.terms.span
    if not policy.allows_waivers:
        log.error("forbidden-waiver", f"{file} allows no waiver of {name}", span, "remove it")
    if policy.needs_owner and not waiver.terms.owner:
        message = f"{file} requires an owner for the waiver of {name}"
        log.error("forbidden-waiver", message, span, "add, for example, owner: model risk")
    if policy.longest is not None and (waiver.terms.until - today()).days > policy.longest:
        message = f"{file} lets the waiver of {name} last at most {counted(policy.longest, 'day')} from today"
        last = today() + datetime.timedelta(policy.longest)
        log.error("forbidden-waiver", message, span, f"end it by {last}")
