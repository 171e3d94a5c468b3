"""`history`: every execution of a version, with a break wherever the yardstick changed."""

from collections.abc import Iterator

from eval_assets.fingerprint import digest
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.pipeline.stage import Details, Stage
from eval_assets.store.tables import Partition, Row, Store, Table

_AGENT_CODE = (AgentInput.CODE, AgentInput.REVISION, AgentInput.RECORDING)


def basis_of(results: Table) -> Details:
    """What a number was measured with, and what was measured."""
    runs, verdicts = results.parent("agent_runs"), results.parent("judge_verdicts")
    agent, judging = runs.provenance.inputs, verdicts.provenance.inputs
    checking = {
        name: value for name, value in results.parent("rule_checks").provenance.inputs.items() if "checks" in name
    }
    return {
        "breaks": {
            "dataset": results.parent("split_cases").provenance.fingerprint,
            "checks": digest(checking),
            "judge": digest({name: value for name, value in judging.items() if name.startswith("judge `")}),
            "served model": runs.details["models"],
            "judge's served model": sorted(
                {m for judge in verdicts.details["judges"].values() for m in judge["models"]}
            ),
        },
        "changes": {
            "prompt": agent[AgentInput.PROMPT],
            "agent settings": digest([agent[AgentInput.SETTINGS], agent.get(AgentInput.REQUEST)]),
            "agent code": digest([agent.get(name) for name in _AGENT_CODE]),
            "fresh calls": runs.details["round"],
        },
    }


def executions(store: Store, partition: Partition) -> Iterator[Row]:
    last: dict[str, object] = {}
    for table in store.tables("aggregates", partition):
        table.verify()
        details, provenance = table.details, table.provenance
        row = {"execution": table.number, "table": table.name, "verdict": details["verdict"], **details["headline"]}
        row |= {key: getattr(provenance, key) for key in ("created_at", "dagster_run_id", "git_commit")}
        for kind, basis in details["basis"].items():
            # An outage leaves no served model, which is not a change of model.
            known = {name: value for name, value in basis.items() if value != []}
            row[kind] = [name for name, value in known.items() if last.get(name, value) != value]
            last |= known
        yield row


STAGE = Stage(
    "history",
    "The trend of this version. One row is one execution, with a break where the dataset, a judge or a model changed.",
    inputs=lambda e: {"the executions": digest([t.name for t in e.workspace.store.tables("aggregates", e.partition)])},
    build=lambda evaluation, _, __: executions(evaluation.workspace.store, evaluation.partition),
    follows=("aggregates",),
)
