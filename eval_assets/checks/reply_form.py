"""Does the last reply have the right form, and the right language?"""

import json
import re
import signal
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from eval_assets.checks.finding import NOT_APPLICABLE, CheckContext, Finding
from eval_assets.checks.transcript import questions
from eval_assets.files.strict_json import parse_json
from eval_assets.status import Status
from eval_assets.suite.case import as_text
from eval_assets.text.language import OTHER, languages
from eval_assets.text.matching import alternatives

_MOST_CPU_S = 1.0
_SHOWN_CHARS = 200
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_RUNAWAY = "a pattern took too long and was stopped. Remove a repeat within a repeat, such as (a+)+"


def regex(context: CheckContext) -> Finding:
    patterns, reply = context.case.expect.regex, context.result.reply
    try:
        with _cpu_limit():
            missing = [pattern for pattern in patterns if not re.search(pattern, reply)]
    except TimeoutError:
        return Finding(Status.ERROR, "; ".join(patterns), _RUNAWAY)
    return Finding.of(not missing, "; ".join(patterns), f"no match: {'; '.join(missing)}" if missing else "all match")


def exact(context: CheckContext) -> Finding:
    allowed = [text for entry in context.case.expect.exact for text in alternatives(entry)]
    reply = context.result.reply
    return Finding.of(_plain(reply) in map(_plain, allowed), " or ".join(allowed), _excerpt(reply))


def json_schema(context: CheckContext) -> Finding:
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    schema, reply = context.case.expect.json_schema or {}, context.result.reply.strip()
    expected = f"JSON that fits {as_text(schema)}"
    try:
        value = parse_json(fenced[1] if (fenced := _FENCED.fullmatch(reply)) else reply)
        json.dumps(value, allow_nan=False)
    except ValueError as error:
        return Finding(Status.FAIL, expected, f"not JSON ({error}): {_excerpt(reply)}")
    # With a registry of its own, jsonschema fetches nothing.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        with _cpu_limit():
            worst = exceptions.best_match(validator.iter_errors(value))
    except Unresolvable as error:
        return Finding(
            Status.ERROR, expected, f"`{error.ref}` is not in the schema, and is not fetched. Put it in $defs"
        )
    except TimeoutError:
        return Finding(Status.ERROR, expected, _RUNAWAY)
    except (RecursionError, re.error):
        return Finding(Status.ERROR, expected, "the schema has a `$ref` to itself or a faulty pattern. Mend it")
    return Finding.of(worst is None, expected, _excerpt(f"{worst.json_path}: {worst.message}") if worst else "it fits")


def language(context: CheckContext) -> Finding:
    wanted = context.case.expect.language
    code = wanted if isinstance(wanted, str) else _language_asked_in(context)
    if code is None:
        return NOT_APPLICABLE
    reply = context.result.reply
    if not (found := languages(reply)) and reply.strip():
        return NOT_APPLICABLE
    return Finding.of(code in found, code, " and ".join(found) or "an empty reply")


def _language_asked_in(context: CheckContext) -> str | None:
    """That of the last turn with words in it: an order number changes nothing."""
    found = next(filter(None, map(languages, reversed(questions(context)))), [])
    return found[0] if len(found) == 1 and found[0] != OTHER else None


def _plain(text: str) -> str:
    # Only width: NFKC on the whole would make 102 of 10².
    narrow = (
        unicodedata.normalize("NFKC", char) if unicodedata.east_asian_width(char) in "FH" else char for char in text
    )
    return unicodedata.normalize("NFC", "".join(narrow)).replace("\r\n", "\n").casefold().strip()


def _excerpt(text: str) -> str:
    return f"{text[:_SHOWN_CHARS]}…" if len(text) > _SHOWN_CHARS else text or "an empty reply"


@contextmanager
def _cpu_limit() -> Iterator[None]:
    """`re` has no time limit, but it heeds signals. CPU time, so that a busy machine changes no result."""
    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "setitimer"):
        yield
        return

    def stop(*_: object) -> NoReturn:
        raise TimeoutError

    previous = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_CPU_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
