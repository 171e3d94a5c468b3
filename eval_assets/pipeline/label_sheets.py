"""Labels to and from a spreadsheet."""

import csv
import io
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from eval_assets.agents.rows import result_of
from eval_assets.errors import Problems, UsageError, nearest, suggest
from eval_assets.files.reading import Encoding
from eval_assets.judges.material import material_of
from eval_assets.pipeline.labelling import Reply, raters_of, replies_of
from eval_assets.stats.sampling import draw_sample
from eval_assets.status import Status
from eval_assets.store.tables import Row, Table
from eval_assets.suite.table_files import column_key, read_table
from eval_assets.text.literal import literal

_CELL_CHARS = 32_000  # Excel takes 32,767
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
_CONTEXT = ("note", "conversation", "evidence", "reply", "reply_hash")
_UNSURE = dict.fromkeys(("unsure", "?", "不确定"), "unsure")
VERDICTS: dict[str, object] = {
    **dict.fromkeys(("1", "1.0", "yes", "y", "true", "pass", "passed", "是", "通过"), True),
    **dict.fromkeys(("0", "0.0", "no", "n", "false", "fail", "failed", "否", "不通过"), False),
    **_UNSURE,
}
PREFERENCES: dict[str, object] = {"a": "first", "b": "second", "tie": "tie", "平": "tie", **_UNSURE}


def choose_sample(results: Table, size: int, replies: list[Reply] | None = None) -> list[Reply]:
    """Judges' failures and their disagreements with the rules are drawn more often, and the queue most of all."""
    checks = raters_of(results).values()
    judged = {r.binding: r for r in reversed(replies or replies_of(results)) if not r.checks.keys().isdisjoint(checks)}
    if not judged:
        raise UsageError(
            "No judge gave a verdict in that execution, so there is nothing to label. Add a judge and run it."
        )

    def grounds(reply: Reply) -> tuple[bool, ...]:
        verdicts = {reply.checks.get(check) for check in checks}
        return (
            Status.FAIL in verdicts,
            {Status.PASS, Status.FAIL} <= verdicts | {reply.rules},
            *[Status.ERROR in verdicts] * 5,
        )

    sample = draw_sample({binding: grounds(reply) for binding, reply in judged.items()}, size, seed="labels")
    return [judged[binding] for binding in sample]


def sheet_text(results: Table, sample: list[Reply]) -> str:
    """Blind: it holds no verdict, no rule finding and no weight."""
    runs, names = results.parent("agent_runs"), list(raters_of(results))
    wanted = {(reply.case_id, reply.trial) for reply in sample}
    rows = {key: row for row in runs.rows() if (key := (row["case_id"], row["trial"])) in wanted}
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(
        map(_as_text, ["id", *(f"judge_{name}" if name in ("id", *_CONTEXT) else name for name in names), *_CONTEXT])
    )
    for reply in sample:
        material = material_of(reply.input, result_of(rows[reply.case_id, reply.trial]))
        conversation = "\n\n".join(f"{role}: {text}" for role, text in material.conversation)
        evidence = "\n\n".join(material.documents + material.tool_results + material.actions)
        name = reply.case_id + (f"#{reply.trial}" if runs.details["trials"] > 1 else "")
        writer.writerow(
            map(_as_text, [name, *[""] * len(names), "", conversation, evidence, reply.text, reply.binding])
        )
    return f"\ufeff{sheet.getvalue()}"  # without the mark, Excel garbles Chinese


def _as_text(cell: str) -> str:
    cell = literal(cell)
    cell = cell if len(cell) <= _CELL_CHARS else f"{cell[:_CELL_CHARS]} […]"
    return f"'{cell}" if cell.lstrip(" \n").startswith(_FORMULA_START) else cell


def read_sheet(
    path: Path,
    encoding: Encoding,
    names: list[str],
    meanings: dict[str, object],
    problems: Problems,
    ignored: list[str],
) -> Iterator[tuple[str, Row, dict[str, object]]]:
    """Each labelled row: its place, its cells, and its labels by judge. A blank cell is no label."""
    columns = {column_key(spelling): name for name in names for spelling in (f"judge_{name}", name)}
    columns = {key: name for key, name in columns.items() if key not in ("id", *_CONTEXT)}
    for index, (number, cells) in enumerate(read_table(path, path.name, lambda keys: "id" in keys, encoding)):
        if index == 0:
            _check_columns(path, list(cells), columns)
            ignored += [key for key in cells if key not in (*columns, "id", *_CONTEXT)]
        place, row = (
            f"{path.name}:{number}",
            {key: "" if cell is None else str(cell).strip() for key, cell in cells.items()},
        )
        labels = {}
        for key in row.keys() & columns.keys():
            if (word := unicodedata.normalize("NFKC", row[key]).casefold()) in meanings:
                labels[columns[key]] = meanings[word]
            elif word:
                allowed = "A, B or tie" if meanings is PREFERENCES else "1/0, yes/no, true/false, pass/fail or 是/否"
                problems.append(f"{place}: `{key}` is {row[key]!r:.40}. Write {allowed}, or leave it blank.")
        if labels:
            yield place, row, labels


def _check_columns(path: Path, keys: list[str], columns: dict[str, str]) -> None:
    for key in keys:
        if key not in columns and key not in _CONTEXT and (near := nearest(key, columns, cutoff=0.8)):
            raise UsageError(f"{path.name}: no judge is called `{key}`. Did you mean `{columns[near]}`?")
    if columns.keys().isdisjoint(keys):
        raise UsageError(
            f"{path.name}: no column is named after a judge. {suggest('', dict.fromkeys(columns.values()))}"
        )


def reply_finder(executions: list[Table]) -> Callable[[str, Row], tuple[Table, Reply]]:
    """Finds the reply that a row was given for among some `case_results` tables, or says why that cannot be known."""
    by_binding: dict[str, tuple[Table, Reply]] = {}
    by_id: dict[str, dict[str, tuple[Table, Reply]]] = defaultdict(dict)
    for table in executions:
        for reply in replies_of(table):
            by_binding[reply.binding] = table, reply
            for name in (reply.case_id, f"{reply.case_id}#{reply.trial}"):
                by_id[name][reply.binding] = table, reply

    def find(place: str, row: Row) -> tuple[Table, Reply]:
        if binding := row.get("reply_hash"):
            if binding not in by_binding:
                raise UsageError(f"{place}: this version has no stored reply with that `reply_hash`. Check --version.")
            return by_binding[binding]
        name = row["id"] if row["id"] in by_id else row["id"].removeprefix("'")
        if name not in by_id:
            raise UsageError(f"{place}: there is no reply on dev to a case `{name}`. {suggest(name, by_id)}")
        found = list(by_id[name].values())
        if len(found) > 1:
            if len({table for table, _ in found}) == 1:
                raise UsageError(f"{place}: the trials of `{name}` have different replies. Name one, as in `{name}#0`.")
            raise UsageError(f"{place}: `{name}` has different replies in different executions. Pass --execution N.")
        return found[0]

    return find
