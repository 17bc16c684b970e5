"""Search blocks of text with numpy, several times faster than `bytes.find` or a pattern does."""

import numpy as np

from safetyspec.core.interval import Array


def holds(block: bytes, word: bytes) -> bool:
    """Tell whether a word occurs: first each of its bytes anywhere, and then all of them in a row.

    >>> holds(b"a total", b"otal"), holds(b"a lot", b"otal")
    (True, False)
    """
    starts = len(block) - len(word) + 1
    if starts <= 0 or not all(octet in block for octet in word):
        return False
    octets = np.frombuffer(block, np.uint8)
    found = octets[:starts] == word[0]
    for offset in range(len(word) - 1, 0, -1):
        found &= octets[offset : offset + starts] == word[offset]
        if not found.any():
            return False
    return True


def holds_in_any_case(block: bytes, word: bytes) -> bool:
    """Tell whether a word in lower case occurs, whatever the case of its ASCII letters.

    >>> holds_in_any_case(b"a,LaBel", b"label")
    True
    """
    if not word.islower():  # it has no letters
        return holds(block, word)
    letters = zip(word, word.upper(), strict=True)
    has_each = all(small in block or capital in block for small, capital in letters)
    return has_each and holds(block.lower(), word)


def odd_so_far(flags: Array) -> Array:
    """Compute `np.logical_xor.accumulate`, eight flags at a time.

    >>> flags = np.arange(100) % 7 == 2
    >>> np.array_equal(odd_so_far(flags), flags.cumsum() % 2)
    True
    """
    bits = np.packbits(flags)
    for shift in (1, 2, 4):
        bits ^= bits >> shift
    bits[1:] ^= np.bitwise_xor.accumulate(bits[:-1] & 1) * 255
    return np.unpackbits(bits, count=len(flags)).view(bool)
