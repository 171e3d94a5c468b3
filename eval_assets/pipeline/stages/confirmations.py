"""`confirmations`: the further trials that a suspected drop or a proof needs, and what they showed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import agent_behind, is_the_candidate
from eval_assets.pipeline.gate.independence import is_same_execution
from eval_assets.pipeline.gate.limits import no_longer_met
from eval_assets.pipeline.gate.pairing import gate_cases, one_sided_scores, pair_up
from eval_assets.pipeline.gate.references import BASELINE, NEWEST, baseline_sources
from eval_assets.pipeline.gate.reruns import Reruns
from eval_assets.pipeline.gate.sides import by_reference, candidates_attempts
from eval_assets.pipeline.gate.verdict import flaws_of
from eval_assets.pipeline.metrics import UNBOUNDED
from eval_assets.pipeline.sameness import still_holds
from eval_assets.pipeline.spool import Spool, open_spool
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.gate import ALPHA, Gate, run_gates, smallest_visible_drop
from eval_assets.stats.paired import ALL_PASS, Sampler
from eval_assets.stats.suspicions import Finding
from eval_assets.status import Ending, Requirement, Status
from eval_assets.store.tables import Row, Table

_GATE_REVISION = 2  # raise it when the gate could decide differently


def _margin(evaluation: Evaluation) -> float:
    return evaluation.request.margin or evaluation.suite.settings.gate.margin


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    return {
        "the gate": str(_GATE_REVISION),
        "what is to be proven": digest([evaluation.request.require, _margin(evaluation)]),
        "the targets on cost and latency": digest([evaluation.version.targets.get(name) for name in UNBOUNDED]),
    }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    request = evaluation.request
    details.update(require=request.require, margin=_margin(evaluation), margin_asked=request.margin)
    with ExitStack() as stack:
        spools: dict[str | None, Spool] = {}

        def spool_for(reference: str | None) -> Spool:
            if reference not in spools:
                spools[reference] = stack.enter_context(open_spool(evaluation.workspace.home))
            return spools[reference]

        own = spool_for(None)
        _decide(evaluation, parents, details, spool_for)
        details["retry"] = sum(row["status"] == Status.ERROR for spool in spools.values() for row in spool.outcomes)
        details["crashes"] = sum(row["ending"] == Ending.CRASH for row in own.outcomes)
        details["candidate_trials"] = len(own.outcomes)
        yield from (row | {"reference": name} for name, spool in spools.items() for row in spool.rows())


def _decide(
    evaluation: Evaluation, parents: Parents, details: Details, spool_for: Callable[[str | None], Spool]
) -> None:
    baseline, results = parents["baseline"], parents["case_results"]
    runs, references = results.parent("agent_runs"), baseline.details["references"]
    ignored = one_sided_scores(baseline, results)
    sides, after = (
        by_reference(baseline, ignored, "key", "finished_at", "earlier_id", "headline"),
        candidates_attempts(results, ignored),
    )
    itself = [name for name in references if is_same_execution(runs, references[name], sides.get(name, []))]
    limits: dict[str, float] = {}
    for rows in sides.values():
        limits |= no_longer_met([row for row in rows if row["headline"]], after, evaluation.version.targets)
    paired = {
        name: cases
        for name in references
        if name not in itself and (cases := gate_cases(pair_up(evaluation.cases, sides.get(name, []), after), limits))
    }
    alpha, calls_left = ALPHA / max(len(paired), 1), _calls_left(evaluation, references)
    to_prove = [name for name in paired if _must_be_beaten(evaluation, name, references[name], runs)]
    gates = {name: Gate(cases, details["margin"], alpha=alpha) for name, cases in paired.items()}
    # Beside baselines that vouch for nothing only a gain can pass, so one that shows is worth the trials.
    none_vouches = all(flaws_of(references, sides).values())
    for name in to_prove:
        needs_gain = none_vouches and gates[name].overall.change.delta > 0
        gates[name].overall.requirement = Requirement.BETTER if needs_gain else evaluation.request.require
    if runs.details["agent"]["kind"] == "recorded":
        details["smallest_visible_drop"] = {name: smallest_visible_drop(cases, alpha) for name, cases in paired.items()}
        for gate in gates.values():
            gate.decide_without_reruns()
    else:
        announce = cache(partial(_announce, evaluation, runs, calls_left))
        reruns = partial(Reruns, scorer=evaluation, ignored=ignored, limits=limits, announce=announce)
        for name, source in baseline_sources(evaluation).items():
            can_grow = name in gates and references[name]["is_current"] and not is_the_candidate(evaluation, source)
            if can_grow and (agent := agent_behind(evaluation, source)):
                first = max(evaluation.suite.settings.gate.baseline_trials, source.runs.details["trials"])
                further = reruns(agent, runs=source.runs, first_trial=first, spool=spool_for(name))
                gates[name].overall.more_baseline = partial(further.of_baseline, paired[name])
        for name, earlier in _earlier_gates(evaluation, baseline, runs).items():
            if name in gates:
                gates[name].rounds_paid_for = earlier["rounds"], earlier["baseline_rounds"]
        fresh = reruns(evaluation, runs=runs, first_trial=runs.details["trials"], spool=spool_for(None))
        run_gates(list(gates.values()), Sampler(fresh, calls_left))
    details.update(ignored_scores=sorted(ignored), same_execution=itself, limits=limits)
    details["gates"] = {name: _describe(gate, name in to_prove) for name, gate in gates.items()}


def _earlier_gates(evaluation: Evaluation, baseline: Table, runs: Table) -> Details:
    """Of the last comparison, if it was of the same replies with the same baseline."""
    last = evaluation.workspace.store.newest("confirmations", evaluation.partition)
    if last is None or last.parent("case_results").parent("agent_runs") != runs:
        return {}
    then, now = (table.provenance.inputs["the baseline"] for table in (last.parent("baseline"), baseline))
    return dict(last.details.get("gates", {})) if then == now else {}


def _must_be_beaten(evaluation: Evaluation, name: str, reference: Details, runs: Table) -> bool:
    """Earlier nights, and other results of this very agent, only guard against a drop."""
    is_same_agent = reference["agent_fingerprint"] == runs.details["agent_fingerprint"] and not evaluation.is_opaque
    return name == BASELINE or (name == NEWEST and not is_same_agent)


def _calls_left(evaluation: Evaluation, references: Details) -> int:
    """The baseline's extra trials count whenever they were made, so that a resumed comparison decides the same."""
    gate, cases = evaluation.suite.settings.gate, len(evaluation.cases)
    made = sum(reference.get("further_trials", 0) for reference in references.values())
    return int(gate.cap(cases, for_a_proof=bool(evaluation.request.require)) - min(made, gate.cap(cases) // 2))


def _announce(evaluation: Evaluation, runs: Table, most: int) -> None:
    if "prompt" not in evaluation.tables and not still_holds(evaluation, runs):
        raise UsageError("confirmations needs agent_runs, which is stale. Select it too.")
    evaluation.workspace.progress.say(f"The first run does not settle it. Making at most {most} extra agent calls.")


def _describe(gate: Gate, must_be_beaten: bool) -> Details:
    overall = gate.overall
    tests = [
        {key: getattr(test, key) for key in ("scenario", "check", "finding", "p_value", "level", "why")}
        | {"cases": len(test.cases), "fresh_trials": test.made}
        for test in gate.suspicions
    ]
    if overall.rounds or overall.finding is not Finding.CLEARED:
        tested: Details = {"finding": overall.finding, "p_value": overall.p_value, "level": overall.level}
        why = overall.why if overall.finding is Finding.UNCONFIRMED else ""
        tested |= {"why": why, "cases": len(overall.cases), "fresh_trials": overall.rounds}
        tests.insert(0, {"scenario": None, "check": ALL_PASS, **tested})
    return {
        "suspicions": tests,
        "rounds": overall.rounds,
        "baseline_rounds": overall.baseline_rounds,
        "must_be_beaten": must_be_beaten,
        "gain_is_proven": overall.gain_is_proven,
        "unproven": overall.unproven,
        "baseline_can_grow": overall.more_baseline is not None,
    }


STAGE = Stage(
    "confirmations",
    "Further trials, to settle a suspected drop or a proof. One row is one attempt of this version or its baseline.",
    inputs=_inputs,
    build=_build,
    follows=("baseline", "case_results"),
)
