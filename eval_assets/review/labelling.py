"""The labelling page, and saving what is given on it."""

from typing import Literal

from pydantic import StrictBool
from pydantic_core import from_json

from eval_assets.errors import UsageError
from eval_assets.pipeline.labelling import SAMPLE_SIZE, label_for
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports.html.rendering import render
from eval_assets.reports.html.transcripts import Transcripts
from eval_assets.reports.links import execution_name
from eval_assets.review.addresses import Address, Choice
from eval_assets.review.rounds import Item, round_of, rounds_on_offer
from eval_assets.store.tables import Partition, Row
from eval_assets.suite import labels
from eval_assets.suite.validation import Strict

_OTHER_SIDE: dict[object, str] = {"first": "second", "second": "first"}


class Answer(Strict):
    binding: str
    value: StrictBool | Literal["first", "second", "tie", "unsure"]
    note: str = ""


def labelling_page(workspace: Workspace, address: Address) -> str:
    aggregates = address.aggregates(workspace)
    is_partial = Request.behind(aggregates, address.version, address.split).is_partial
    partition = Partition(address.version, address.split, is_partial)
    # Named, so that a run that ends meanwhile does not change what is being labelled.
    address = address.changed(execution=execution_name(partition, aggregates.number))
    results = aggregates.parent("case_results")
    offered, current = rounds_on_offer(workspace, address, results), round_of(workspace, address, results)
    given, transcripts = labels.read_labels(workspace.suite.folder), Transcripts()
    tables = {table.name: table for item in current.items for table, _ in item.sides}
    runs = {(name, row["case_id"], row["trial"]): row for name, table in tables.items() for row in table.rows()}
    expected = {row["case_id"]: row["expect"] for row in results.parent("split_cases").rows("case_id", "expect")}
    items = [
        {
            "binding": item.binding,
            "id": (case := item.sides[0][1].case_id),
            "answer": from_json(expected[case]).get("answer"),
            "sides": [transcripts.of(r.input, runs[table.name, r.case_id, r.trial]) for table, r in item.sides],
            "label": _revealed(item, label) if (label := _label_of(item, address.judge, given)) else None,
            "note": label.note if label else "",
        }
        for item in current.items
    ]
    chosen = address.changed(size=SAMPLE_SIZE)
    return render(
        "label.html",
        scripts=("transcript.js", "label.js"),
        data={
            "items": items,
            "documents": transcripts.documents,
            "pairs": bool(address.against),
            "saveTo": address.url("/label"),
        },
        served={
            "choices": [Choice(text, other.url("/label"), other == chosen) for text, other in offered.items()],
            "report_url": Address(version=address.version, execution=address.execution).url(),
            "more_url": current.next_size and address.changed(size=current.next_size).url("/label"),
        },
        version=address.version,
        question=current.question,
        command=current.command,
    )


def save_label(workspace: Workspace, address: Address, answer: Answer) -> Row:
    """Gives the judge's verdict, now that it can no longer sway the label."""
    folder = workspace.suite.folder
    current = round_of(workspace, address, address.aggregates(workspace).parent("case_results"))
    if not (item := next((item for item in current.items if item.binding == answer.binding), None)):
        raise UsageError("That reply is no longer among those to label. Reload the page")
    if answer.value != "unsure" and isinstance(answer.value, bool) == bool(address.against):
        raise UsageError("One reply is labelled true or false, and a pair first, second or tie")
    replies = (reply for _, reply in item.sides)
    label = label_for(address.judge, answer.value, answer.note.strip(), address.version, current.table, *replies)
    blind = _label_of(item, address.judge, labels.read_labels(folder)) if item.judged is not None else None
    # People mend a slip when told that they disagree and not when they agree, which would flatter the judge.
    kept = blind.model_copy(update={"note": label.note}) if blind else label
    labels.add_labels(folder, [kept])
    shown = _revealed(item, kept)
    if shown["value"] != answer.value:
        shown["verdict"] += " Your first label stands, as you gave it before you saw the verdict."
    return shown


def _label_of(item: Item, judge: str, given: dict[tuple[str, str], labels.Label]) -> labels.Label | None:
    """One reply's label counts only on the evidence that it was given for, here as in the calibration."""
    label, is_pair = given.get((judge, item.binding)), len(item.sides) > 1
    return label if label and (is_pair or label.evidence == item.sides[0][1].evidence) else None


def _revealed(item: Item, label: labels.Label) -> Row:
    is_in_order = label.replies[0] == item.sides[0][1].text
    value = label.value if is_in_order else _OTHER_SIDE.get(label.value, label.value)
    agrees = None if item.judged is None or value == "unsure" else value == item.judged
    remark = {True: " You agree.", False: " You disagree.", None: ""}[agrees]
    return {"value": value, "agrees": agrees, "verdict": item.verdict + remark, "critique": item.critique}
