"""Escape users' text, so that it cannot leak a password or command a terminal or a CI runner."""

import re

MASK = "***"

_BREAK = r"\r\n|[\t\n\r\u2028\u2029]"
# Controls, the marks that reorder a line, and what UTF-8 or XML cannot hold.
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_PASSWORDS = r"""(?ix)
    # scheme://user:password@, also once a path has lost a slash. Digits and a slash are a port.
    ( (?<=\w\w): //? [^\s:/"]*+ : ) (?!\d+/) [^\s"]{1,2000} (?=@)
    # user:password@host/path
    | ( (?<=\w): ) [^\s:/"]{1,2000} (?=@[\w.:-]{1,260}/)
    # A parameter of a query or of a connection string.
    | ( [?&;] [\w.-]{0,30}
        (?:password|passwd|pwd|secret|token|signature|sig|(?:api|access|account)[_-]?key) = )
      [^\s&;"']+
"""
# The second # of ##[error], ##vso[...] or ##teamcity[...], which runners obey anywhere in a line.
_INLINE_COMMAND = r"(?<=#)#(?=[a-z]*+\[)"
_BEFORE_LINE_COMMAND = r"(?m)^(?:[^\S\n]|\x1b\[[\d;]*m)*+(?=::|##)"


def masked(text: str) -> str:
    """Replace each password or token in a URL or a path."""
    if "@" not in text and ("=" not in text or {"?", "&", ";"}.isdisjoint(text)):
        return text
    return re.sub(_PASSWORDS, rf"\1\2\3{MASK}", text)


def plain(text: str) -> str:
    """Join text into one line, mask passwords, and spell out what could act as a command or spoil a file."""
    text = without_inline_commands(masked(text), r"\x23")
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], re.sub(_BREAK, " ", text))


def without_inline_commands(text: str, hash_sign: str) -> str:
    """Break each `##name[` by spelling its second `#` as `hash_sign`."""
    return re.sub(_INLINE_COMMAND, lambda _: hash_sign, text) if "##" in text else text


def without_line_commands(lines: str) -> str:
    """Put a backslash before each `::` or `##` that starts a line, even after an indent or a colour."""
    return re.sub(_BEFORE_LINE_COMMAND, r"\g<0>\\", lines)
