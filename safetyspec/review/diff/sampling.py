"""Give a direction to the edits of `cluster` and `looks`. Up is easier to pass."""

import math

from safetyspec.core.operators import DOWN, EITHER, UP
from safetyspec.models.data.source import identity
from safetyspec.review.diff.direction import Edit, Moves, from_to
from safetyspec.spec import draft


def moves(old: draft.Distribution, new: draft.Distribution) -> Moves:
    found = {}

    def note(key: str, before: object, after: object, direction: int) -> None:
        found[Edit(new.name, f"{key}: {from_to(before, after)}", new.span)] = direction

    if old.looks != new.looks:
        before, after = ("any" if math.isinf(each.looks) else str(each.looks) for each in (old, new))
        # The bounds of `any` can be narrower than those that share the risk among a number of looks.
        is_unordered = math.isinf(new.looks) and old.looks > 1
        note("looks", before, after, EITHER if is_unordered else UP if new.looks < old.looks else DOWN)
    was, now = (each.body.cluster if isinstance(each.body, draft.Data) else None for each in (old, new))
    if (direction := _regrouping(was, now)) is not None:
        note("cluster", _shown(was), _shown(now), direction)
    elif was and now and was.largest != now.largest:
        before, after = (str(each.largest or "not declared") for each in (was, now))
        note("largest", before, after, UP if (now.largest or 0) < (was.largest or 0) else DOWN)
    return found


def _regrouping(old: draft.Cluster | None, new: draft.Cluster | None) -> int | None:
    """Compare the columns. More of them make smaller clusters, and `none` also waives `repeated-id`."""
    before, after = ({identity(name.text) for name in each.by} if each else None for each in (old, new))
    if before == after:
        return None
    if before and after:
        if old and new and old.largest != new.largest:
            return EITHER
        return UP if before < after else DOWN if after < before else EITHER
    return UP if before or (before is None and not after) else DOWN


def _shown(cluster: draft.Cluster | None) -> str:
    return "not declared" if cluster is None else ", ".join(name.text for name in cluster.by) or "none"
