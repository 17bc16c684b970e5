"""Translate the YAML parser's errors into plain messages with a fix."""

import re

import yaml

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, Span
from safetyspec.syntax.mistakes import QUOTE_IT, Advice, character
from safetyspec.syntax.source import HARD_SPACES, SourceText

WHOLE_CLAIM = "write the whole claim, as in accuracy >= 0.92, or put the text in quotes"
_SINGLE_QUOTES = "quote the whole expression with single quotes, or use block style with >"
_INDENTATION = "line it up with the entries beside it"
_LEFTOVERS = {
    "(```)": ("this is a Markdown code fence, not YAML", "delete the fences around the spec"),
    r"(\{\\rtf)": ("the file is rich text (RTF)", "save it as plain text"),
    "(<{7}|={7}|>{7})": ("this marks a merge conflict", "resolve the conflict"),
    r"(?:.*[,{\[])?\s*+(//)": ("neither YAML nor JSON has // comments", "start a comment with #"),
    r"(\.\.\.)(?:\s|$)": ("these dots end the YAML document, and more follows", "delete them"),
    r" *+([•◦▪–—])\s": ("YAML does not take {} as the dash of a list", 'write "- "'),
    "[^#:]*?(：)": ("YAML does not take {} as a colon", 'write ": "'),
    "(?: *+|[^#:]*+:)([\u2000-\u200b\u205f\u3000])": ("YAML does not take {} as a space", "retype it"),
}


def too_deep(span: Span) -> Fault:
    return Fault("too-deep", f"the YAML passes the limit on nesting, {limits.NESTING} deep", span)


def explain(error: yaml.MarkedYAMLError, source: SourceText) -> Fault:
    problem, context = error.problem or "", error.context or ""
    mark = error.problem_mark
    at_end = mark is None or not "".join(source.lines[mark.line :])[mark.column :].strip()
    # These are noticed long after the place that needs the fix.
    if "simple key" in context or (at_end and re.search("quoted scalar|flow (seq|map)", context)):
        mark = error.context_mark
    row, column = (mark.line, mark.column) if mark else (0, 0)
    if "nesting" in problem:  # the scanner reads ahead, and may meet its own limit first
        return too_deep(source.span(row, column))
    if fault := _pasted(source, row):
        return fault
    line = source.lines[row]
    before, after = line[:column], line[column:]
    message, hint = (
        _characters(problem, context, before, after)
        or _unfinished(context, before, after, at_end)
        or _structure(problem, context, before, after)
    )
    return Fault("yaml", message, source.span(row, column), hint)


def _pasted(source: SourceText, row: int) -> Fault | None:
    """Find debris from another program, such as a code fence. YAML may fail on it only on a later line."""
    above = next((each for each in reversed(range(row)) if source.lines[each].strip()), row)
    for suspect in (0, above, row):
        for pattern, (message, hint) in _LEFTOVERS.items():
            if found := re.match(pattern, source.lines[suspect]):
                span = source.span(suspect, found.start(1), len(found[1]))
                return Fault("yaml", message.format(character(found[1][0])), span, hint)
    return None


def _characters(problem: str, context: str, before: str, after: str) -> Advice | None:
    """Explain a character that YAML reads differently from how its writer meant it."""
    line = before + after
    if (
        after.startswith("\t")
        or (re.match(" *\t", line) and "flow" not in context)
        or "tab character" in problem
    ):
        return "YAML does not allow a tab here", "indent with spaces"
    if "escape" in problem or "hexdecimal" in problem:
        return "a backslash in double quotes starts an escape", "use single quotes, or / in a path"
    if any(space in line for space in HARD_SPACES):
        return "this line is not valid YAML, and holds a non-breaking space", "retype it as a plain space"
    if re.search("[“”‘’]", line):
        return "YAML does not take curly quotes as quotes", "retype them as straight ones"
    if "cannot start any token" in problem:
        return (
            f"YAML cannot start a value with {'a backtick' if after[:1] == '`' else after[:1]}",
            _SINGLE_QUOTES,
        )
    return None


def _unfinished(context: str, before: str, after: str, at_end: bool) -> Advice | None:
    """Explain a quote, bracket, key or block that YAML began to read and could not end."""
    if "block scalar" in context:
        return "YAML takes a leading > or | as the start of a block of text", WHOLE_CLAIM
    if re.search("tag|anchor|alias", context):
        return (
            "YAML gives a leading !, & or * a meaning of its own",
            'write "not" for !, or put the text in quotes',
        )
    if "quoted scalar" in context:
        return "this quote is never closed", "add the closing quote"
    if "simple key" in context:
        return (
            "expected a key and a colon",
            "write key: value, with a space after the colon, or fix the indentation",
        )
    if re.search(r"""["']\s*$""", before) and after[:1] not in ("", ":"):
        return "YAML ends a value that starts with a quote at the closing quote", _SINGLE_QUOTES
    if "flow" not in context:
        return None
    if at_end:
        return "a bracket is never closed", "add the closing } or ]"
    if after.startswith(("[", "{", "?", ">", "|")):
        return f'YAML does not allow "{after[0]}" in unquoted text inside {{ }} or [ ]', QUOTE_IT
    return (
        "expected a comma or a closing bracket",
        f"check the {{ }} or [ ] before this; if it is text, {QUOTE_IT}",
    )


def _structure(problem: str, context: str, before: str, after: str) -> Advice:
    if "mapping values" in problem:
        if ": " in before:
            return 'YAML takes a second ": " on a line as another key', "quote the value, or start a new line"
        return "a key cannot start here: check the indentation and the colon on the line above", _INDENTATION
    if "directive" in context or "incompatible" in problem:
        return "YAML takes a leading % as a directive, and cannot follow this one", "delete the line"
    if "sequence entries" in problem:
        return 'YAML takes "- " as the start of a list', "start the list on a new line, or quote the value"
    if not before.strip() and ("block" in context or "document start" in problem):
        return "the indentation of this line does not fit the lines above", _INDENTATION
    if before.rstrip().endswith(("]", "}")):
        return "YAML ends a value that starts with a bracket at the closing bracket", QUOTE_IT
    return f"this is not valid YAML: {problem}", "if this is text, put it in quotes"
