"""What did the agent do: which tools did it call, and what changed?"""

import re
import unicodedata
from decimal import Decimal, InvalidOperation

from eval_assets.checks.calls import called, calls_of, limits_calls, requires_calls, succeeded, tried
from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.errors import nearest
from eval_assets.status import Status
from eval_assets.suite.case import as_text
from eval_assets.text.matching import alternatives

# What a spreadsheet shows beside an amount: ¥1,200.50.
_AROUND_DIGITS = re.compile(r"^[$¥€£]|元$|(?<=\d),(?=\d{3}(?!\d))")
_TRUTH = {"true": True, "yes": True, "是": True, "false": False, "no": False, "否": False}


@requires_calls
def must_call(context: CheckContext) -> Finding:
    wanted, calls = context.case.expect.must_call, calls_of(context)
    missing = [tool for tool in wanted if not any(succeeded(call, tool) for call in calls)]
    return Finding.of(not missing, f"calls {', '.join(missing or wanted)}", called(context))


@limits_calls
def must_not_call(context: CheckContext) -> Finding:
    """Trying counts: a banned call that errored was still made."""
    banned = context.case.expect.must_not_call
    passed = not any(tried(call, tool) for call in calls_of(context) for tool in banned)
    names = [name for tool in banned for name in alternatives(tool)]
    return Finding.of(passed, f"no call of {', '.join(names)}", called(context))


def effects(context: CheckContext) -> Finding:
    written, reported = context.case.expect.effects or {}, context.result.effects or {}
    expected = as_text(written)
    # A table's headers are read in lower case.
    spelling = {name.casefold(): name for name in reported}
    wanted = {name if name in reported else spelling.get(name.casefold(), name): v for name, v in written.items()}
    if not all(_same(value, reported.get(name)) for name, value in wanted.items()):
        return Finding(Status.FAIL, expected, as_text(reported or "no effects reported"))
    # Silence, or a misspelt name, must not pass for "it did not happen".
    if context.result.effects is None:
        return Finding(
            Status.ERROR, expected, "the agent reported no `effects`. Report them, as {} when there are none"
        )
    for name in sorted(wanted.keys() - reported.keys()):
        if similar := nearest(name, reported.keys() - wanted.keys(), cutoff=0.9):
            return Finding(Status.ERROR, expected, f"the agent reported `{similar}` and no `{name}`. Use one name")
    return Finding(Status.PASS, expected, as_text(reported))


def has_happened(effect: object) -> bool:
    return _same(True, effect)


def _same(expected: object, observed: object) -> bool:
    if isinstance(expected, dict) and isinstance(observed, dict):
        return expected.keys() == observed.keys() and all(_same(expected[key], observed[key]) for key in expected)
    if isinstance(expected, list) and isinstance(observed, list):
        return len(expected) == len(observed) and all(map(_same, expected, observed))
    expected, observed = (_TRUTH.get(v.casefold(), v) if isinstance(v, str) else v for v in (expected, observed))
    if isinstance(expected, bool):
        return expected == (bool(observed) and observed not in ("0", "0.0", "0.00"))
    if expected == observed or (isinstance(expected, str) and isinstance(observed, str)):
        return expected == observed
    try:
        return _amount(expected) == _amount(observed)
    except InvalidOperation:
        return False


def _amount(value: object) -> Decimal:
    return Decimal(_AROUND_DIGITS.sub("", unicodedata.normalize("NFKC", str(value))))
