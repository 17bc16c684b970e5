"""Count a huge document's nodes by its punctuation, which is far cheaper than parsing it."""

import re

# Quoted text, comments and blocks of text, whose punctuation separates no nodes.
_PROSE = rb"""(?mx) "(?<![^\s,:\[{]") (?:[^"\\]++|\\[\s\S])*+ " | '(?<![^\s,:\[{]') (?:[^']++|'')*+ '
    | \#(?<!\S\#) .* | [|>] [-+\d]{0,2} [ ]*+ (?:\#.*+)? \n\s*? ^([ ]++) .*+ (?: \n\1.*+ | \n[ ]*+$ )*+"""


def surely_more_than(limit: int, text: str) -> bool:
    """Errs towards no: aliases and rare forms are left to the exact count that building the nodes makes."""
    if 2 * sum(map(text.count, ",:-[{")) <= limit:
        return False
    flow, block = _by_style(re.sub(_PROSE, b'"', b"\n" + text.encode()))
    keys = block.count(b": ") + block.count(b":\n")
    dashes = block.replace(b"- ", b"\0").replace(b" ", b"").count(b"\n\0")
    values = flow.count(b": ") + flow.count(b'":') - flow.count(b'": ')
    tight = flow.translate(bytes.maketrans(b"[{}", b",,]"), b" \t\n")
    items = tight.count(b",") - tight.count(b",]")
    return 2 * keys + dashes + items + values > limit


def _by_style(text: bytes) -> tuple[bytes, bytes]:
    """What is in brackets, with them, and what is not."""
    import numpy as np

    characters = np.frombuffer(text, np.uint8)
    steps = np.zeros(256, np.int8)
    steps[list(b"[{")], steps[list(b"]}")] = 1, -1
    step = steps[characters]
    inside = (step.cumsum(dtype=np.int32) > 0) | (step < 0)
    return characters[inside].tobytes(), characters[~inside].tobytes()
