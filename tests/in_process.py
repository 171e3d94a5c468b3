"""The pipeline without Dagster or a process of its own, for tests of an agent's details."""

import json
from contextlib import contextmanager

from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.materialize import materialize
from eval_assets.pipeline.planner import stages_of
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.workspace import open_workspace


class Silent:
    def say(self, message):
        pass

    @contextmanager
    def task(self, label, total):
        yield lambda: None


def evaluated(suite, version="v1", until=None, **request):
    with open_workspace(suite.path, Silent()) as workspace:
        evaluation = Evaluation(workspace, Request(version, **request))
        evaluation.check()
        for stage in stages_of(evaluation):
            materialize(evaluation, stage)
            if stage.asset == until:
                break
    return evaluation


def attempts(suite):
    """The rows of `agent_runs`, by case."""
    rows = evaluated(suite, until="agent_runs").tables["agent_runs"].rows()
    return {
        row["case_id"]: row | {key: json.loads(row[key]) for key in ("messages", "effects", "metadata")} for row in rows
    }
