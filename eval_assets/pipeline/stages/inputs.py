"""The tables that copy the suite's files: `dataset`, `split_cases` and `prompt`."""

from collections.abc import Iterator

from pydantic_core import to_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case


def _identity(case: Case) -> object:
    return case.id, case.scenario, case.split, case.input_digest, case.tags, case.kind, case.expect_json


def _dataset_digest(evaluation: Evaluation) -> str:
    known = evaluation.workspace.case_digests
    if "dataset" not in known:
        known["dataset"] = digest(list(map(_identity, evaluation.suite.cases)))
    return known["dataset"]


def _case_rows(cases: list[Case], details: Details) -> Iterator[Row]:
    details["scenarios"] = len({case.scenario for case in cases})
    for case in cases:
        yield {
            "case_id": case.id,
            "scenario": case.scenario,
            "input": to_json(case.input),
            "tags": case.tags,
            "expect": case.expect_json,
            "kind": case.kind,
            "dialogue": case.dialogue and case.dialogue.model_dump_json(),
            "source": case.source,
            "split": case.split,
        }


def _prompt_inputs(evaluation: Evaluation) -> dict[str, str]:
    return {key: evaluation.subject.inputs[key] for key in (AgentInput.PROMPT, AgentInput.SETTINGS)}


def _prompt_rows(evaluation: Evaluation, _: Parents, __: Details) -> list[Row]:
    return [{"prompt": evaluation.version.prompt, "agent": to_json(evaluation.subject.settings)}]


DATASET = Stage(
    "dataset",
    "Every case of the suite. One row is one phrasing of a scenario, with its expectations and its split.",
    inputs=lambda evaluation: {"the cases": _dataset_digest(evaluation)},
    build=lambda evaluation, _, details: _case_rows(evaluation.suite.cases, details),
)
SPLIT_CASES = Stage(
    "split_cases",
    "The cases of one split, chosen by the hash of their scenario. One row is one case.",
    inputs=lambda evaluation: {"the cases": evaluation.digest_of_cases("whole", _identity)},
    build=lambda evaluation, _, details: _case_rows(evaluation.cases, details),
    reads_part_of=("dataset",),
)
PROMPT = Stage(
    "prompt",
    "The exact prompt and agent settings of a version, in one row.",
    inputs=_prompt_inputs,
    build=_prompt_rows,
)
