"""Showing text that would otherwise steer whatever displays it."""

import re

_INVISIBLE = re.compile("\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def literal(text: str) -> str:
    """Escape codes and direction overrides are shown, not obeyed."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)
