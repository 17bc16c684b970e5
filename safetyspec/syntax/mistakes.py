"""Explain common mistakes in expressions, and suggest what was meant."""

import re
import unicodedata

from safetyspec.syntax.tokens import KEYWORDS, Token

Advice = tuple[str, str | None]  # a message and a hint

CUT_AT_COMMA = "YAML cuts this at the comma, since it is inside { } or [ ]"
QUOTE_IT = "quote the whole expression, or use block style"
_SPELLINGS = {
    **dict.fromkeys(["&&", "&", "∧", "∩"], "and"),
    **dict.fromkeys(["||", "∨", "∪"], "or"),
    **dict.fromkeys(["!", "~", "¬"], "not"),
    **dict.fromkeys(["×", "·", "⋅"], "*"),
    **dict.fromkeys(["–", "—", "‐", "‑"], "-"),
    **dict.fromkeys(["=<", "⩽", "≦"], "<="),
    **dict.fromkeys(["=>", "⩾", "≧"], ">="),
    **dict.fromkeys(["⫫", "⟂"], "⊥"),
    "<>": "!=",
    "**": "^",
    "÷": "/",
    "∈": "in",
    "∉": "not in",
    "∞": "inf",
    "∣": "|",
}
_HINTS = {
    "|": 'a statistic takes one condition, inside its brackets: P(a | b, c); for either, write "or"',
    "given": "a statistic takes one condition, inside its brackets, as in accuracy(given group = a)",
    "by": "groups go inside the brackets and before a condition, as in gap(accuracy by group | a)",
    "->": 'write "a implies b" as "not a or b"',
    "%": "a percent sign follows a number, as in 92%",
    "{": "a set follows in, as in x in {a, b}",
    "±": "write a tolerance as a = b within 0.01",
    "≈": "write a tolerance as a = b within 0.01",
    ",": 'join claims with "and"; a number has a decimal point and no commas',
    "#": "a comment cannot go inside quotes or a block, and needs a space before it",
}
_IDEOGRAPHIC = {"。": ".", "、": ",", "「": '"', "」": '"', "【": "[", "】": "]", "《": "<", "》": ">"}
_OTHER_WORDS = 'put such an outcome in "quotes", and such a variable in `backticks`'
_OPERANDS = ("name", "number", "date", "quoted")


def independence() -> Advice:
    return "⊥ is a whole claim, and cannot be part of another", "write independent(a; b | c) to combine it"


def comma_in_number(text: str, comma: Token) -> Advice | None:
    """Give advice if the comma at offset `comma` has a digit on each side."""
    before = re.search(r"(?<![\w.])[0-9]+$", text[max(comma.start - 30, 0) : comma.start])
    after = re.match(r"(?:,[0-9]+)+", text[comma.start : comma.start + 30])
    if not before or not after:
        return None
    typed = before[0] + after[0]
    readings = [typed.replace(",", ".")] if typed.count(",") == 1 else []
    if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+", typed):
        readings.append(typed.replace(",", "_"))
    hint = f"write {' or '.join(readings)}" if readings else None
    return f"{typed} has a comma, and a number takes no decimal comma or thousands comma", hint


def foreign(token: Token) -> Advice | None:
    """Give advice for a symbol that is not in the language."""
    sign = token.text
    if sign in _SPELLINGS:
        return f"{_describe(token)} is not an operator here", f'write "{_SPELLINGS[sign]}"'
    if sign in ('"', "`"):
        return f"this {'backtick' if sign == '`' else 'quote'} is never closed", f"add a closing {sign}"
    if sign == "'":
        return "single quotes do not quote here", _OTHER_WORDS
    if len(sign) == 1 and sign in "“”„‘’‚«»":
        return f"{sign} is a curly quote", 'retype it as a straight one: "'
    if len(sign) == 1 and unicodedata.category(sign) == "Sc":
        return f"a number takes no currency sign ({sign})", 'leave it out; an outcome goes in "quotes"'
    if narrow := half_width(sign):
        hint = f"retype it as {narrow} (half-width); a name that holds it goes in `backticks`"
        return f"{sign} is a full-width sign", hint
    return None


def half_width(text: str) -> str | None:
    """Convert text typed in the full-width mode of a Chinese, Japanese or Korean keyboard."""
    narrow = "".join(
        unicodedata.normalize("NFKC", each) if "！" <= each <= "～" else _IDEOGRAPHIC.get(each, each)
        for each in text
    )
    return narrow if narrow != text else None


def misplaced(text: str, previous: Token | None, token: Token, wanted: str) -> Advice:
    """Give advice for `token`, which stands where `wanted` should."""
    if token.kind == "⊥":
        return independence()
    if advice := foreign(token) or comma_in_number(text, token):
        return advice
    if token.kind == "end":
        return f'expected {wanted} after "{previous.text}"' if previous else f"expected {wanted}", None
    hint = _hint(text, previous, token)
    if hint == _OTHER_WORDS and text.replace(" ", "").isalnum():  # YAML cannot start a value with a backtick
        hint = f'a name with spaces goes in backticks, and then in quotes: "`{text}`"'
    return f"expected {wanted}, found {_describe(token)}", hint


def keyword_as_name(token: Token) -> Advice:
    word = token.text
    return (
        f'expected a value, found the keyword "{word}"',
        f'a variable of that name is written in backticks, `{word}`, and an outcome in quotes, "{word}"',
    )


def _hint(text: str, previous: Token | None, token: Token) -> str | None:
    for word in filter(None, (token, previous)):
        if word.kind == "name" and word.text.lower() in KEYWORDS:
            return f'keywords are lower-case: "{word.text.lower()}"'
    if token.kind in ("|", "||") and (previous is None or previous.kind not in (*_OPERANDS, ")", "]")):
        return "write an absolute value as abs(x), and the size of a set as cardinality(x)"
    if previous and token.kind in (*_OPERANDS, "("):
        if token.text in ("independent", "is") and "independent" in text:
            return "write independent(a; b), or a ⊥ b"
        if previous.text in ("is", "between") or token.text in ("is", "between"):
            return "compare with signs, as in x = a or 1 <= x <= 2"
        if token.text.lower() in ("bit", "bits", "nat", "nats"):
            return "the unit is bits or nats, straight after a number"
        if previous.kind == token.kind == "number":
            return "a number has no spaces: write 10_000"
        if previous.kind in ("number", ")"):
            return 'put an operator between them, such as "*" or "and"'
        if previous.kind == "name":
            return _OTHER_WORDS
    if previous and previous.kind == "in":
        return "write a set as x in {a, b}, and a range as 1 <= x <= 2"
    if (
        previous
        and previous.kind in KEYWORDS
        and token.kind in ("=", "!=", "<", "<=", ">", ">=", ",", ")", "]")
    ):
        return keyword_as_name(previous)[1]
    if not token.text.isprintable():
        return "delete it"
    if token.kind in ("stray", ":", ".", "@", "?", "\\"):
        return _OTHER_WORDS
    return _HINTS.get(token.kind)


def _describe(token: Token) -> str:
    if token.kind == "quoted":
        return "a quoted outcome"
    if len(token.text) > 1 or (token.text.isascii() and token.text.isprintable()):
        return f'"{token.text[:40]}"'
    return character(token.text)


def character(sign: str) -> str:
    """Name a character in words, since it may be invisible or look like another."""
    name = unicodedata.name(sign, "a non-printable character").lower()
    return f'"{sign}" ({name})' if sign.isprintable() else f"{name} (U+{ord(sign):04X})"
