"""Whether a call's arguments are those expected."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from eval_assets.files.strict_json import parse_json
from eval_assets.suite.case import as_text
from eval_assets.suite.expectation_types import ToolArgs
from eval_assets.text.matching import contains, normalize

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


def arguments_fit(wanted: ToolArgs, arguments: Any) -> bool:
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = parse_json(arguments or "{}")
    if not isinstance(arguments := {} if arguments is None else arguments, dict):
        return False
    expected, given = ({k: v for k, v in each.items() if k not in wanted.ignore} for each in (wanted.args, arguments))
    is_exact = wanted.match == "exact"
    return _keys_fit(expected, given, is_exact) and all(
        _compare(value, given[key], wanted.compare.get(key), is_exact) for key, value in expected.items()
    )


def unpaired(fits: Sequence[Sequence[bool]]) -> list[int]:
    """The rows left over when each is given a column of its own that it fits, and as many as can be are served."""
    owners: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        for column in sorted((index for index, fit in enumerate(fits[row]) if fit), key=owners.__contains__):
            if column not in tried:
                tried.add(column)
                if column not in owners or place(owners[column], tried):
                    owners[column] = row
                    return True
        return False

    return [row for row in range(len(fits)) if not place(row, set())]


def _keys_fit(expected: dict[str, Any], given: dict[str, Any], is_exact: bool) -> bool:
    return expected.keys() == given.keys() if is_exact else expected.keys() <= given.keys()


def _compare(expected: Any, given: Any, mode: str | None, is_exact: bool) -> bool:
    if mode == "text":
        return given is not None and normalize(as_text(expected)) == normalize(as_text(given))
    if mode == "contains":
        return given is not None and contains(as_text(given), as_text(expected), "topic")
    if mode == "any_order":
        return (
            isinstance(given, list)
            and len(given) == len(expected)
            and not unpaired([[_equal(item, other, is_exact) for other in given] for item in expected])
        )
    return _equal(expected, given, is_exact)


def _equal(expected: Any, given: Any, is_exact: bool) -> bool:
    if isinstance(expected, dict) and isinstance(given, dict):
        return _keys_fit(expected, given, is_exact) and all(_equal(v, given[k], is_exact) for k, v in expected.items())
    if isinstance(expected, list) and isinstance(given, list):
        return len(expected) == len(given) and all(_equal(a, b, is_exact) for a, b in zip(expected, given, strict=True))
    if isinstance(expected, bool) or isinstance(given, bool):
        return expected is given
    # An unquoted order number in YAML is a number, and the tool takes it as text.
    one_is_text = isinstance(expected, str) != isinstance(given, str)
    if one_is_text and _NUMBER.fullmatch(str(expected)) and _NUMBER.fullmatch(str(given)):
        return Decimal(str(expected)) == Decimal(str(given))
    return bool(expected == given)
