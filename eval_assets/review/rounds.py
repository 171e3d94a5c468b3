"""A round of labelling: a blind sample for one judge, a panel's queue, or pairs of replies."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic_core import from_json

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest
from eval_assets.judges.kinds import is_pairwise
from eval_assets.judges.pairwise import Preference
from eval_assets.pipeline.gate.pairing import passed
from eval_assets.pipeline.label_sheets import choose_sample
from eval_assets.pipeline.labelling import SAMPLE_SIZE, Reply, raters_of, replies_of
from eval_assets.pipeline.stored import newest_table
from eval_assets.pipeline.workspace import Workspace
from eval_assets.review.addresses import Address
from eval_assets.status import Status
from eval_assets.store.tables import Partition, Row, Table
from eval_assets.suite.folder import version_names
from eval_assets.suite.labels import binding_of

_SAID: dict[bool | str | None, str] = {
    True: "The judge passed it.",
    False: "The judge failed it.",
    "first": "The judge chose A.",
    "second": "The judge chose B.",
    "tie": "The judge called it a tie.",
    None: "The judge gave no verdict.",
}


@dataclass(frozen=True)
class Item:
    sides: list[tuple[Table, Reply]]
    """Each reply with its `agent_runs` table, in the order shown."""
    verdict: str
    judged: bool | str | None
    """The label that would agree with the judge."""
    critique: str | None

    @property
    def binding(self) -> str:
        return binding_of(self.sides[0][1].input_digest, *(reply.text for _, reply in self.sides))


@dataclass(frozen=True)
class Round:
    table: Table
    """The one that the labels record as their source."""
    items: list[Item]
    command: str
    """What brings the labels into the store."""
    question: str | None = None
    next_size: int | None = None


def rounds_on_offer(workspace: Workspace, address: Address, results: Table) -> dict[str, Address]:
    if address.split != "dev":
        return {}
    plain = Address(version=address.version, execution=address.execution)
    offered = {name: plain.changed(judge=name) for name in raters_of(results)}
    for name, judge in results.parent("judge_verdicts").details["judges"].items():
        if judge["queue"]:
            offered[f"{name}: the {len(judge['queue'])} undecided"] = plain.changed(judge=name, queue=True)
    suite = workspace.suite
    judges = suite.version(address.version).judges if address.version in version_names(suite.folder) else {}
    return offered | {
        f"{name}: against {other}": plain.changed(judge=name, against=other)
        for name, settings in judges.items()
        for other in workspace.store.versions("dev", "agent_runs")
        if is_pairwise(settings) and other != address.version
    }


def round_of(workspace: Workspace, address: Address, results: Table) -> Round:
    if address.changed(size=SAMPLE_SIZE) not in rounds_on_offer(workspace, address, results).values():
        raise UsageError("There is no such thing to label. Labels are given on dev, for a judge under `judges:`.")
    if address.against:
        return _pairs(workspace, address, results)
    verdicts, runs, replies = results.parent("judge_verdicts"), results.parent("agent_runs"), replies_of(results)
    judge, check = verdicts.details["judges"].get(address.judge, {}), raters_of(results)[address.judge]
    rows = verdicts.rows("judge", "case_id", "trial", "critique")
    critiques = {(row["case_id"], row["trial"]): row["critique"] for row in rows if row["judge"] == address.judge}

    def item(reply: Reply) -> Item:
        judged = passed(Status(reply.checks[check]))
        return Item([(runs, reply)], _SAID[judged], judged, critiques.get((reply.case_id, reply.trial)))

    if address.queue:
        queued = {(entry["case_id"], entry["trial"]) for entry in judge["queue"]}
        waiting = {reply.binding: item(reply) for reply in replies if (reply.case_id, reply.trial) in queued}
        return Round(results, list(waiting.values()), f"eval-assets rescore {address.version}", judge["system"])
    size = address.size
    sample = choose_sample(results, size, replies)
    return Round(
        results,
        [item(reply) for reply in sample if check in reply.checks],
        f"eval-assets calibrate {address.version}",
        judge.get("system"),
        size + SAMPLE_SIZE if len(sample) == size else None,
    )


def _pairs(workspace: Workspace, address: Address, results: Table) -> Round:
    ours, theirs = results.parent("agent_runs"), newest_table(workspace, "agent_runs", address.against, "dev")
    duels = {
        row["binding"]: row
        for table in workspace.store.tables("pairwise", Partition(address.version, "dev"))
        if (table.details["opponent"], table.details.get("judge")) == (address.against, address.judge)
        for row in table.rows("binding", "outcome", "critique", "reply_a")
    }
    items = {}
    for own, other in _same_inputs(results, theirs):
        binding = binding_of(own.input_digest, own.text, other.text)
        # By a hash and not by chance, so that the sides stay put over a reload.
        is_swapped = digest(["sides", binding]) < digest(["sides", binding, "swapped"])
        sides, names = [(ours, own), (theirs, other)], [address.version, address.against]
        if is_swapped:
            sides, names = sides[::-1], names[::-1]
        duel = duels.get(binding, {})
        judged = _preferred_side(duel, sides[0][1])
        verdict = f"A is {names[0]} and B is {names[1]}. {_SAID[judged]}"
        # The judge's own "A" and "B" are the order of its requests, and not the order on this page.
        critique = duel.get("critique") and f"In its own order of A and B: {duel['critique']}"
        items[binding] = Item(sides, verdict, judged, critique)
    order = sorted(items, key=lambda key: (duels.get(key, {}).get("outcome") != Preference.UNDECIDED, key))
    command = f"eval-assets pairwise {address.version} {address.against} --judge {address.judge}"
    next_size = address.size + SAMPLE_SIZE if len(order) > address.size else None
    return Round(ours, [items[binding] for binding in order[: address.size]], command, next_size=next_size)


def _same_inputs(results: Table, theirs: Table) -> Iterator[tuple[Reply, Reply]]:
    """The pairs that `pairwise` judges, less those in which both said the same."""
    cases = results.parent("split_cases").rows("case_id", "expect")
    handed_off = {case["case_id"] for case in cases if from_json(case["expect"]).get("handoff")}
    others = {(reply.case_id, reply.trial, reply.input_digest): reply for reply in replies_of(theirs)}
    for own in replies_of(results):
        other = others.get((own.case_id, own.trial, own.input_digest))
        if other and other.text != own.text and own.case_id not in handed_off:
            yield own, other


def _preferred_side(duel: Row, first: Reply) -> str | None:
    if duel.get("outcome") not in (Preference.A, Preference.B):
        return "tie" if duel.get("outcome") == Preference.TIE else None
    return "first" if (duel["outcome"] == Preference.A) == (duel["reply_a"] == first.text) else "second"
