"""Wall time and peak memory of each command, of a materialization as the UI makes it, and of a sensor tick.

python benchmarks/commands.py [small] [medium] [large] [long] [store]
"""

import sys
import tempfile
from pathlib import Path

from workload import COMMAND, model_server, timed, write_suite

SIZES = {"small": (100, 4_000), "medium": (10_000, 4_000), "large": (100_000, 4_000), "long": (1_000, 200_000)}
IN_DAGSTER = """\
import pathlib, dagster as dg
from eval_assets.definitions import defs
from eval_assets.defs.instance import open_instance
from eval_assets.defs.partitions import partition_key
from eval_assets.store.home import Home
with open_instance(Home(pathlib.Path.cwd())) as instance:
    {}
"""
MATERIALIZE = (
    "defs.resolve_job_def('evaluate').execute_in_process(instance=instance, partition_key=partition_key('v1', 'dev'))"
)
TICK = "defs.resolve_sensor_def('materialize_stale')(dg.build_sensor_context(instance=instance, sensor_name='s'))"
COMMANDS = [
    "run v1",
    "run v1",
    "--help",
    "validate",
    "status",
    "report v1",
    "report v1 --format html",
    "history",
    "explain v1",
    "audit",
    "labels export sample.csv --version v1",
    "calibrate v1",
    "compare v1 --baseline v1",
    "prune --keep 1 --dry-run",
]


def fill_store(folder: Path, versions: int, executions: int) -> None:
    """Through the pipeline alone: a thousand Dagster runs would take most of an hour."""
    from eval_assets.cli.output import Output
    from eval_assets.pipeline.evaluation import Evaluation
    from eval_assets.pipeline.materialize import materialize
    from eval_assets.pipeline.planner import stages_of
    from eval_assets.pipeline.request import Request
    from eval_assets.pipeline.workspace import open_workspace

    for number in range(executions):
        version = f"v{number % versions + 1}"
        (folder / f"prompts/{version}.md").write_text(f"Edit {number}.")
        with open_workspace(folder, Output(False, sys.stdout)) as workspace:
            evaluation = Evaluation(workspace, Request(version))
            for stage in stages_of(evaluation):
                materialize(evaluation, stage)


def main() -> None:
    for size in sys.argv[1:] or [*SIZES, "store"]:
        with tempfile.TemporaryDirectory() as name, model_server() as url:
            write_suite(folder := Path(name), *SIZES.get(size, SIZES["small"]), url, gate={"baseline_trials": 1})
            if size == "store":
                timed([sys.executable, __file__, "--fill"], folder)
                (folder / "prompts/v1.md").write_text("One more edit.")
            steps = [(command, [COMMAND, *command.split()]) for command in COMMANDS]
            steps += [(label, [sys.executable, "-c", IN_DAGSTER.format(code)]) for label, code in DAGSTER_STEPS]
            for label, argv in steps:
                seconds, memory = timed(argv, folder)
                print(f"{size:<7}{label:<40}{seconds:7.2f} s{memory:6} MiB", flush=True)


DAGSTER_STEPS = [("materialize in Dagster, unchanged", MATERIALIZE), ("sensor tick, with Dagster's start-up", TICK)]

if __name__ == "__main__":
    fill_store(Path.cwd(), versions=200, executions=1_000) if sys.argv[1:] == ["--fill"] else main()
