"""Read the `metrics` section."""

from safetyspec.core.diagnostics import Fault
from safetyspec.spec.draft import Metric
from safetyspec.spec.read.sections import Section, mapped
from safetyspec.spec.read.shapes import scalar
from safetyspec.syntax.nodes import Node, Scalar
from safetyspec.syntax.parser import parse
from safetyspec.syntax.tree import Call, Expression, Name


def metrics(node: Node) -> Section:
    found = mapped(node, _metric, "a mapping from names to formulas")
    names = (Scalar(key.text.partition("(")[0].strip(), key.span) for key in found.names)
    return found._replace(names=tuple(names))


def _metric(key: Scalar, node: Node) -> Metric:
    match signature := parse(key):
        case Call(_, name, (parameters,), (), ()):
            words = [_word(each, key) for each in (name, *parameters)]
        case _:
            words = [_word(signature, key)]
    if len(set(words)) < len(words):
        raise Fault("repeated-name", f"{key.text} uses one name twice", key.span)
    return Metric(words[0], key.span, tuple(words[1:]), parse(scalar(node, "a formula")))


def _word(expression: Expression, key: Scalar) -> str:
    match expression:
        case Name(_, (word,), False):
            return word
    hint = "use letters, digits and _, as in miss_rate or net_benefit(t)"
    raise Fault("bad-value", f'"{key.text}" cannot name a metric', key.span, hint)
