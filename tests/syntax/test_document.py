import gc
import json
import random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, Log
from safetyspec.syntax.document import load
from safetyspec.syntax.nodes import Entries, Items, Scalar
from safetyspec.syntax.parser import parse


@pytest.fixture(params=["C", "Python"])
def either_parser(request, monkeypatch):
    if request.param == "Python":
        monkeypatch.delattr(yaml, "CBaseLoader", raising=False)


def read(text):
    log, node = Log(), None
    with log.attempt():
        node = load(text.encode(), "test", log)
    return node, log.diagnostics


def plain(node):
    match node:
        case Scalar(text):
            return text
        case Items(items):
            return [plain(item) for item in items]
        case Entries(entries):
            return {key.text: plain(value) for key, value in entries}
    return None


def content(text):
    node, diagnostics = read(text)
    assert not diagnostics
    return plain(node)


def descend(node):
    yield node
    if not isinstance(node, Scalar):
        for child in node.items if isinstance(node, Items) else sum(node.entries, ()):
            yield from descend(child)


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", None),
        ("# nothing\n---\n", None),
        ("a: [NO, null, 010, 12:30, ~]\nb:", {"a": ["NO", "null", "010", "12:30", "~"], "b": ""}),
        ("a: 1\rb: 2\r\nc: 3", {"a": "1", "b": "2", "c": "3"}),
        ("a: runs over\n  two lines", {"a": "runs over two lines"}),
        ("a: [f(x), g(]\nb: {c: , d: f(x)}", {"a": ["f(x)", "g("], "b": {"c": "", "d": "f(x)"}}),
        ("a:\n\xa0\xa0b:\xa0{c:\xa01,\xa0d: 'x,\xa0y'}\xa0# e", {"a": {"b": {"c": "1", "d": "x,\xa0y"}}}),
        ("a: {p: 0,5, q: 1,000,000}", {"a": {"p": "0,5", "q": "1,000,000"}}),
        ("'<<': a", {"<<": "a"}),
        ("%YAML 1.2\n--- # note\na: b\n...\n# end\n", {"a": "b"}),
        ("a: &x [&x b, *x]\nc: *x", {"a": ["b", "b"], "c": "b"}),
        ('{"a": "b\u2028c\x85d\x7f"}', {"a": "b\u2028c\x85d\x7f"}),
        ('\t{\n\t"a"\n\t:[1e3,true,"\\ud83d\\ude00\\/"]}', {"a": ["1e3", "true", "😀/"]}),
    ],
)
def test_every_scalar_is_text(text, expected):
    assert content(text) == expected


def test_aliases_and_merges_agree_with_pyyaml():
    text = """
    a: &a {x: p, y: &q q}
    b: &b {<<: *a, x: r, z: *q}
    c: {y: s, <<: [*b, *a, {w: t}]}
    d: &d [u]
    e: *d
    """
    assert content(text) == yaml.safe_load(text)


WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n"), max_size=8)
DATA = st.recursive(WORDS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=8)


@given(DATA, st.sampled_from([None, "\t", 2]), st.booleans())
def test_what_a_library_wrote_reads_back(data, indent, escaped):
    assert content(json.dumps([data], indent=indent, ensure_ascii=escaped)) == [data]
    assert content(yaml.safe_dump([data], allow_unicode=not escaped)) == [data]


@pytest.mark.usefixtures("either_parser")
def test_every_node_knows_its_place():
    node, _ = read("é: &x # note\n  - 'ab'\n  - &y [😀, cd]\nf: >\n  gh\n")
    assert [each.span[1:4] for each in descend(node)] == [
        *[(1, 1, 1), (1, 1, 1), (2, 3, 1), (2, 6, 2)],
        *[(3, 8, 1), (3, 9, 1), (3, 12, 2), (4, 1, 1), (5, 3, 2)],
    ]


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a:\n\tb: 1", 2, "tab"),
        ("a: >= 0.92", 1, "whole claim"),
        ("a: >1\nb: 2", 1, "whole claim"),
        ("a: != 0", 1, "whole claim"),
        ("a:\n- ! (b = c)", 2, '"not"'),
        ("a: !!python/object:os.getcwd []", 1, "tag"),
        ("a: `b c` = 1", 1, "backtick"),
        ('a: "b" = c', 1, "quote the whole"),
        ("a: {b: E[x] < 1}", 1, "block style"),
        ("a: {b: x in {c, d}}", 1, "block style"),
        ("a: {law: beta(a = 1, b = 2), c: d}", 1, "block style"),
        ("a: {when: b = 1, c = 2}", 1, "block style"),
        ("a: [I(b, c) < 1]", 1, "block style"),
        ("a: {min:0.92}", 1, "min: 0.92"),
        ("a: b: c", 1, "quote the value"),
        ("a: “b: c”", 1, "curly"),
        ("a: b\xa0c: d", 1, "non-breaking"),
        ("```yaml\na: 1\n```", 1, "code fence"),
        ("{\\rtf1\\ansi\na: 1\\\nb: 2\\\n}", 1, "rich text"),
        ("a: 1\n<<<<<<< HEAD\nb: 2\n=======\nb: 3", 2, "merge conflict"),
        ("a:\n  • b\n  c: d", 2, "bullet"),
        ("a:\n  b：c\n\n  d: e", 2, "fullwidth colon"),
        ("a:\n\u3000b: c\n  d: e", 2, "ideographic space"),
        ("a:\n  b:\u2009c\n  d: e", 2, "thin space"),
        ("a: 1\n  b: 2", 2, "indentation"),
        ("a:\n  b: 1\n c: 2", 3, "indentation"),
        ("a: 1\nb:2\nc: 3", 2, "space after the colon"),
        ("a: [1,\n  2\n", 1, "never closed"),
        ('a: "b\nc: 1\n', 1, "never closed"),
        ('a: "C:\\data"', 1, "backslash"),
        ('a: "\\U99999999"', 1, "escape"),
        ('["\\ud83d"]', 1, "half a character"),
        (f"a: {'x' * 200}\nb: \x07", 2, "non-printable"),
        ("# a\u2028b: 1", 1, "line separator"),
        ("a: 1\nb: 2\n'a': 3", 3, "line 1"),
        ('{"a": 1,\n"a": 2}', 2, "repeated"),
        ("a: 1\n---\nb: 2", 2, "second"),
        ("a: 1\n...\nb: 2", 2, "end the YAML document"),
        ("%YAML 2.0\n---\na: 1", 1, "directive"),
        ('{\n"a": 1, // why\n"b": 2}', 2, "// comments"),
        ("a: {{ b }}", 1, "key must be text"),
        ("a: {<<: b}", 1, "only mappings"),
        ("a: &base 1\nb: *bsae", 2, 'mean "base"'),
        ("a: &a\n  b: *a", 2, "recursive"),
    ],
)
def test_each_slip_gives_one_error_that_names_it(text, line, words):
    (found,) = read(text)[1]
    assert words in f"{found.message} {found.hint}"
    assert found.span.line == line


@pytest.mark.usefixtures("either_parser")
def test_tabs_on_blank_lines_and_before_comments_change_nothing():
    assert content("a:\n\t\n  b: c\n \t# note\n  d: e\n\t") == {"a": {"b": "c", "d": "e"}}


def test_independent_faults_come_in_one_run():
    node, found = read("a: 1\na: 2\nb: !c d\ne: [f(g, h)]\n---\n")
    assert [each.code for each in found] == ["repeated-key", "yaml-tag", "cut-expression", "second-document"]
    assert plain(node) == {"a": "1", "b": "d", "e": ["f(g, h)"]}


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "[" * depth + "]" * depth,
        lambda depth: "- " * depth + "a",
        lambda depth: "{a: " * depth + "b" + "}" * depth,
        lambda depth: f"- &a {'[' * 50}{']' * 50}\n- &b [*a]\n- {'[' * (depth - 52)}*b{']' * (depth - 52)}",
    ],
)
def test_nesting_stops_at_100(nested):
    assert content(nested(100))
    for depth in (101, 50_000):
        assert [found.code for found in read(nested(depth))[1]] == ["too-deep"]


def test_aliases_count_as_the_nodes_they_stand_for():
    laughs = "- &n0 a\n" + "".join(f"- &n{level + 1} [{f'*n{level}, ' * 10}]\n" for level in range(9))
    assert "1 million" in read(laughs)[1][0].message


@pytest.mark.parametrize("text", ["[a, b, [c, d]]", "- &a [b]\n- *a\n- c", "a:\n  b: c\n  d:"])
def test_the_limit_on_nodes_is_exact(text, monkeypatch):
    size = len(list(descend(read(text)[0])))
    monkeypatch.setattr(limits, "YAML_NODES", size)
    assert content(text)
    monkeypatch.setattr(limits, "YAML_NODES", size - 1)
    assert read(text)[1][0].code == "too-large"


@pytest.mark.parametrize("indent", [None, 2])
def test_json_passes_the_limit_on_nodes_where_the_same_yaml_does(indent, monkeypatch):
    text = json.dumps({"a": [1, '{"[', {}, [None, "\\"]], "b": {"c": -2.5}}, indent=indent)
    size = len(list(descend(read(text)[0])))
    for limit in range(size + 1):
        monkeypatch.setattr(limits, "YAML_NODES", limit)
        ours, theirs = ([each.span[:3] for each in read(text + end)[1]] for end in ("", "\n# no JSON"))
        assert (ours, len(ours)) == (theirs, limit < size)


def test_a_file_past_20_megabytes_is_refused():
    with pytest.raises(Fault, match="20 MB"):
        load(b" " * (limits.SPEC_BYTES + 1), "test", Log())


@pytest.mark.parametrize("text", ["a: 1", "a: ["])
def test_the_collector_is_left_as_it_was(text):
    for switch, enabled in ((gc.disable, False), (gc.enable, True)):
        switch()
        read(text)
        assert gc.isenabled() == enabled


@pytest.mark.usefixtures("either_parser")
def test_any_text_gives_nodes_or_a_located_fault():
    pieces = [*"a1é()[]{},:'\"\\#!%?>|`", "\\u", "!%c0%80", ">1", "---", "...", "&x", "*x", "<<"]
    pieces += [" ", "\n", "\n  ", "\r", "\t", "\xa0", "- ", "k: ", ", ", "&x ", "! ", ">\n ", "<<: "]
    rng = random.Random(1)
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 9)))
        node, found = read(text)
        log, nodes = Log(), list(descend(node)) if node else []
        for scalar in (each for each in nodes if isinstance(each, Scalar)):
            with log.attempt():
                parse(scalar)
        for each in (*found, *log.diagnostics, *nodes):
            assert 1 <= each.span.column <= len(each.span.source) + 2, text
            assert each.span.width >= 1, text
