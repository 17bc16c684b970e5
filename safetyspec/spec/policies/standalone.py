"""Complete a policy for `lint` and `diff`, with placeholders for what an including spec would supply."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, NoReturn

from safetyspec.core.diagnostics import Fault, Span
from safetyspec.core.records import record
from safetyspec.spec import draft
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Call, Name, name_of, walk

if TYPE_CHECKING:
    from safetyspec.models.data.formats.layout import Hints
    from safetyspec.spec.sources.engines import Engines

_DEFAULT = "the including spec"


@record
class Supplied(draft.Source):
    """Rows that the including spec will name. As for any data that is not opened, the columns are unknown."""

    noun: ClassVar[str] = "the data of the including spec"

    def open(self, hints: "Hints", engines: "Engines") -> NoReturn:
        raise policy_alone(self.span)


def policy_alone(span: Span) -> Fault:
    hint = f"name it in a spec, as in include: {{standard: {span.file}}}; lint and diff take it as it is"
    return Fault("policy-alone", "this file is a policy, which is not evaluated by itself", span, hint)


def is_placeholder(declared: draft.Declared | None) -> bool:
    body = declared.body if isinstance(declared, draft.Distribution) else None
    return isinstance(body, draft.Data) and isinstance(body.source, Supplied)


def completed(written: draft.Draft) -> draft.Draft:
    """Declare each distribution and harm that a policy uses and lacks. Return any other spec as it is."""
    if written.policy is None:
        return written
    span = written.policy.span
    parts = [part for whole in draft.expressions(written) for part in walk(whole)]
    dotted = [name.parts for name in map(name_of, parts) if name]
    declarations = (*written.values, *written.possibilities, *written.distributions, *written.harms)
    declared = {each.name for each in (*declarations, *written.metrics)} | written.broken.keys()

    unders = [written.under, *(each.default for each in written.includes)]
    unders += [name for each in written.requirements for name in each.under]
    wanted = [*(name.text for name in unders if name), *(first for first, *rest in dotted if rest)]
    samples = [name for name in dict.fromkeys([_DEFAULT, *wanted]) if name not in declared]

    harms = [name for part in parts if isinstance(part, Call) for name in _harms_named(part)]
    if not harms and not written.harms and any(each[-1].casefold() in draft.EVERY_HARM for each in dotted):
        harms = [f"a harm of {_DEFAULT}"]
    return replace(
        written,
        distributions=(*(_sample(name, span) for name in samples), *written.distributions),
        harms=(*written.harms, *(_harm(name, span) for name in dict.fromkeys(harms) if name not in declared)),
    )


def _harms_named(call: Call) -> list[str]:
    match call:
        case Call(_, function, ((Name(_, (name,)),),)) if function.parts[-1].casefold() in draft.EVERY_HARM:
            return [name]
    return []


def _sample(name: str, span: Span) -> draft.Distribution:
    return draft.Distribution(name, span, draft.Data(Supplied((Scalar(name, span),))))


def _harm(name: str, span: Span) -> draft.Harm:
    when, cost = (Name(span, (f"{name}: {key}",), backticked=True) for key in ("when", "cost"))
    return draft.Harm(name, span, when, cost)
