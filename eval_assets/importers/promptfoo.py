"""promptfoo tests: a table with `__expected` columns, a list of tests, or a whole configuration."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.importers.bundle import Bundle, Json
from eval_assets.importers.patterns import Untranslatable
from eval_assets.importers.promptfoo_assertions import VARIABLE, from_cell, translate
from eval_assets.importers.source import Record, Source, read_source
from eval_assets.suite.case import as_text
from eval_assets.suite.dataset import matching_paths

_OWNER, _SHAPE = "a promptfoo test", "A test has `vars` and `assert`, or in a table a column for each variable."
_DATA_FILE = re.compile(r"\.(csv|tsv|xlsx|ya?ml|jsonl?)$", re.IGNORECASE)
_ANSWER_NAME = re.compile(
    r"label|solution|answer|ideal|target|reference|ground_?truth|(expected|gold|correct)\w*", re.I
)


def is_promptfoo(first: Record) -> bool:
    keys = list(first.value) if isinstance(first.value, dict) else []
    return any(key in ("vars", "assert", "tests", "defaultTest") or key.startswith("__expected") for key in keys)


def read_promptfoo(source: Source) -> Bundle:
    bundle, first = Bundle(), source.records[0]
    config = first.value if first.has("tests") or first.has("defaultTest") else {}
    with first.read_as(_OWNER, _SHAPE):
        defaults = _defaults(config, first.place)
        records = list(_tests_of(config, source) if config else _tests_in(source))
    tests = []
    for record in records:
        with record.read_as(_OWNER, _SHAPE) as test:
            tests += [Record(record.place, one) for one in _expanded(_with_defaults(test, defaults))]
    withheld = _answer_variables([test.value for test in tests], bundle)
    for record in tests:
        with record.read_as(_OWNER, _SHAPE) as test:
            _add(bundle, record.place, test, withheld)
    bundle.note("promptfoo's prompts and providers are not imported: a case's input is the test's variables.")
    return bundle


def _defaults(config: Json, place: str) -> Json:
    defaults = config.get("defaultTest") or {}
    if isinstance(defaults, str) or config.get("scenarios"):
        key = "scenarios" if config.get("scenarios") else "defaultTest"
        raise UsageError(f"{place}: this `{key}` is not read, so tests would be lost or changed. Write it out in full.")
    providers = config.get("providers") or config.get("targets") or []
    if any(isinstance(provider, dict) and provider.get("transform") for provider in providers):
        return defaults | {"options": (defaults.get("options") or {}) | {"transform": "the provider's"}}
    return defaults


def _tests_of(config: Json, source: Source) -> Iterator[Record]:
    listed = config.get("tests") or []
    for number, test in enumerate(listed if isinstance(listed, list) else [listed], start=1):
        place = f"{source.path}: test {number}"
        if isinstance(test, dict) and "path" not in test:
            yield Record(place, test)
            continue
        pattern = str(test).removeprefix("file://")
        paths = matching_paths(source.path.parent, pattern) if _DATA_FILE.search(pattern) else []
        if not paths:
            raise UsageError(
                f"{place}: `{test}` is not a data file beside it. Code is never run and nothing is downloaded: "
                "save those tests as CSV or YAML, and name that file."
            )
        for path in paths:
            yield from _tests_in(read_source(path, source.encoding))


def _tests_in(source: Source) -> Iterator[Record]:
    for record in source.records:
        with record.read_as(_OWNER, _SHAPE) as test:
            is_row = source.is_table or not test.keys() & {"vars", "assert", "description"}
            yield Record(record.place, _from_row(test)) if is_row else record


def _from_row(row: Json) -> Json:
    test: Json = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
    for column, cell in row.items():
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif not (text := as_text(cell).strip()):
            continue
        elif column.startswith("__expected"):
            test["assert"].append(from_cell(_naming_columns(text, row)))
        elif column == "__threshold":
            test["threshold"] = float(text)
        elif column == "__description":
            test["description"] = text
        elif column in ("__prefix", "__suffix"):
            test["options"][column[2:]] = cell
        else:
            test["metadata"][column.removeprefix("__metadata:")] = text
    if any(key.startswith("__config:") for key in test["metadata"]):  # it overrides the cell's own
        test["assert"] = [{k: v for k, v in assertion.items() if k != "threshold"} for assertion in test["assert"]]
    return test


def _naming_columns(text: str, row: Json) -> str:
    """A table's headers are read in lower case, so `{{userName}}` must follow."""
    return VARIABLE.sub(lambda match: match[0].lower() if match[1].lower() in row else match[0], text)


def _with_defaults(test: Json, defaults: Json) -> Json:
    if isinstance(test.get("vars"), str | list):
        raise ValueError("its `vars` are in another file. Write them in the test")
    merged = defaults | test
    for key in ("vars", "options", "metadata"):
        merged[key] = (defaults.get(key) or {}) | (test.get(key) or {})
    inherited = [] if merged["options"].get("disableDefaultAsserts") else defaults.get("assert") or []
    return merged | {"assert": _flattened(inherited + (test.get("assert") or []))}


def _flattened(assertions: list[Json]) -> list[Json]:
    """An `assert-set` with no threshold asks for all that it holds."""
    flat = []
    for assertion in assertions:
        is_plain_set = assertion.get("type") == "assert-set" and assertion.keys() <= {"type", "assert", "metric"}
        flat += _flattened(assertion["assert"]) if is_plain_set else [assertion]
    return flat


def _expanded(test: Json) -> Iterator[Json]:
    """A variable that is a list of strings gives a test for each."""

    def choices(value: Any) -> list[Any]:
        is_several = isinstance(value, list) and value and isinstance(value[0], str)
        return value if is_several and not test["options"].get("disableVarExpansion") else [value]

    for values in product(*map(choices, test["vars"].values())):
        yield test | {"vars": dict(zip(test["vars"], values, strict=True))}


def _answer_variables(tests: list[Json], bundle: Bundle) -> set[str]:
    """promptfoo shows a model only the variables that its prompt names, and here an agent sees them all."""

    def is_asserted(name: str, test: Json) -> bool:
        values = [as_text(assertion.get("value")) for assertion in test["assert"]]
        named = re.compile(rf"(\{{\{{\s*|vars\W+){re.escape(name)}\b")
        return name in test["vars"] and any(as_text(test["vars"][name]) == v or named.search(v) for v in values)

    withheld = set()
    runs_code = any("file://" in as_text(assertion.get("value")) for test in tests for assertion in test["assert"])
    for name in dict.fromkeys(name for test in tests for name in test["vars"]):
        asserted = [is_asserted(name, test) for test in tests]
        if (any(asserted) or runs_code) and _ANSWER_NAME.fullmatch(name):
            withheld.add(name)
            bundle.note(f"`{name}` holds the expected answer, so it is kept in `expect.extra` and out of the input.")
        elif any(asserted):
            bundle.note(f"An assertion uses `{name}`, which the agent sees. If it is the answer, take it out.")
    return withheld


def _add(bundle: Bundle, place: str, test: Json, withheld: set[str]) -> None:
    variables = test["vars"]
    shown = {name: value for name, value in variables.items() if name not in withheld}
    if not shown:
        raise UsageError(f"{place}: the test has no variable, so there is nothing to ask. Add one under `vars`.")
    for name, value in variables.items():
        if isinstance(value, str) and value.startswith(("file://", "package:")):
            raise UsageError(f"{place}: `{name}` comes from {value}, which is not read. Write its text in the test.")

    expect: Json = {}
    untranslated = []
    for assertion in test["assert"]:
        try:
            _require_all_or_nothing(test)
            for key, value in translate(assertion, variables).items():
                if key == "regex":
                    expect.setdefault(key, []).append(value)
                elif expect.setdefault(key, value) != value:
                    raise Untranslatable(f"a case has one `{key}`, and this is a second")
        except (Untranslatable, UsageError) as reason:
            untranslated.append((assertion, str(reason)))
    if test["options"].keys() & {"prefix", "suffix"}:
        bundle.note("A `prefix` or `suffix` belongs to the prompt: it is kept in `expect.extra`, and not sent.")
    hidden = {name: value for name, value in variables.items() if name in withheld}
    extra = {"vars": hidden} | {key: test.get(key) for key in ("metadata", "options", "threshold")}
    extra = {key: value for key, value in extra.items() if value not in (None, {})}
    expect |= {key: value for key, value in (("notes", test.get("description")), ("extra", extra)) if value}
    only, *others = shown.values()
    case_input = shown if others or isinstance(only, dict | list) else as_text(only)
    if "max_cost" in expect:
        bundle.currency = "USD"
    bundle.add_case(place, {"input": case_input, "expect": expect}, untranslated)


def _require_all_or_nothing(test: Json) -> None:
    if test.get("threshold") is not None or test.get("assertScoringFunction"):
        raise Untranslatable("its test passes on a combined score, and a case passes only when every check does")
    if test["options"].get("transform") or test["options"].get("postprocess"):
        raise Untranslatable("it checks what a `transform` makes of the reply, and code is never run")
