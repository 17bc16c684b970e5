"""Data bound without the rest of the binder, so that a model can be asked directly."""

from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest

from safetyspec.core.diagnostics import Fault, Log, Span
from safetyspec.core.model import Condition, Pending
from safetyspec.models.data import profile
from safetyspec.models.data.duck import DuckDB
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bind.kinds.data import schema
from safetyspec.spec.bind.mentions import Mention
from safetyspec.spec.sources.files import Files
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Comparison, Name

SPAN = Span("spec.yaml", 1, 1, 1, "")


@dataclass
class Context:
    resources: ExitStack
    words: frozenset
    options: Options
    log: Log = field(default_factory=Log)

    @property
    def mentions(self):
        return [Mention(Name(SPAN, (word,)), None, is_own=True) for word in self.words]

    def is_declared(self, name):
        return False

    def record(self, path):
        pass

    def constant(self, number):
        return number

    def literal(self, expression):
        return None

    def event(self, where):
        return where.term


@dataclass
class Where:
    term: object
    span: Span = SPAN


class Opened:
    def __init__(self, found):
        self.schema, self.variables = found, found.variables
        self.distribution = found.complete() if found.complete else None

    def ask(self, question, *arguments, given=None):
        for _ in range(2):
            try:
                return getattr(self.distribution.model(lambda term: term), question)(
                    *arguments, given or Condition()
                )
            except Pending:
                self.distribution.fetch()
        raise AssertionError("one fetch did not answer the question")

    def tally(self, name):
        """How often each value of a column occurs."""
        variable = self.variables[name]
        joint = self.ask("joint", [variable.term])
        return {variable.label(key): int(n) for key, n in zip(joint.keys[:, 0], joint.counts, strict=True)}


@pytest.fixture
def load(tmp_path):
    """Open text, bytes, the names of files, or a data frame."""

    def scalar(text):
        return text and Scalar(text, SPAN)

    def domain(name, values):
        if isinstance(values, tuple):
            return draft.Domain(name, SPAN, between=values)
        return draft.Domain(name, SPAN, tuple(map(scalar, values)))

    def opened(content, words="", name="rows.csv", variables=None, options=None, cut=None, **keys):
        files, replacements = [name], {}
        if isinstance(content, str | bytes):
            path, octets = tmp_path / name, content.encode() if isinstance(content, str) else content
            if not path.exists() or path.read_bytes() != octets:  # an earlier load may still read it
                path.write_bytes(octets)
        elif isinstance(content, list):
            files = content
        else:
            replacements = {"d": content}
        keys |= {key: scalar(keys[key]) for key in ("count", "weight") if key in keys}
        keys |= {"where": Where(keys["where"])} if "where" in keys else {}
        domains = tuple(domain(*each) for each in (variables or {}).items())
        roles = (
            {"prediction": Comparison(SPAN, (Name(SPAN, (cut,)), Name(SPAN, ("unknown",))), (">=",))}
            if cut
            else {}
        )
        in_spec = SPAN._replace(file=str(tmp_path / "spec.yaml"))
        data = draft.Data(Files(tuple(draft.File(each, in_spec) for each in files)), **keys)
        declared = draft.Distribution("d", SPAN, data, domains, roles=roles)
        words = frozenset(words.split() if isinstance(words, str) else words)
        context = Context(resources, words, options or Options(data=replacements))
        found = schema(declared, context)
        for diagnostic in context.log.diagnostics:
            raise Fault(diagnostic.code, diagnostic.message, hint=diagnostic.hint)
        return Opened(found)

    with ExitStack() as resources:
        yield opened


@pytest.fixture
def large(monkeypatch):
    """Treat a file of 40 rows as large, and a column of over 12 spellings as too varied for the cube."""
    monkeypatch.setattr(profile, "SAMPLE", 40)
    monkeypatch.setattr(profile, "FEW", 12)


@pytest.fixture(params=["small", "large"])
def any_size(request):
    if request.param == "large":
        request.getfixturevalue("large")


@pytest.fixture
def queries(monkeypatch):
    """Every query that is run."""
    seen, run = [], DuckDB.run
    monkeypatch.setattr(DuckDB, "run", lambda engine, query: seen.append(query) or run(engine, query))
    return seen
