"""`ui`."""

import os
import sys
from pathlib import Path

from eval_assets.cli.output import Output
from eval_assets.cli.ports import listen_on
from eval_assets.defs.instance import open_instance
from eval_assets.store.disk import naming_a_full_disk
from eval_assets.store.home import Home
from eval_assets.suite.folder import Suite

_HOST = "127.0.0.1"


def serve_dagster(output: Output, folder: Path, port: int) -> None:
    home = Home(Suite(folder).folder)
    listen_on(_HOST, port).close()
    with naming_a_full_disk(home), open_instance(home) as instance:
        dagster_home = instance.root_directory
    url = f"http://{_HOST}:{port}"
    output.line(f"Starting Dagster on {url}. Stop it with Ctrl-C.")
    output.result({"url": url})
    output.stdout.flush()
    env = os.environ | {"DAGSTER_HOME": dagster_home, "EVAL_ASSETS_SUITE": str(home.suite_folder)}
    if "PYTHONPATH" in env:
        env["PYTHONPATH"] = os.pathsep.join(str(Path(entry).resolve()) for entry in env["PYTHONPATH"].split(os.pathsep))
    argv = [sys.executable, "-m", "dagster", "dev", "-m", "eval_assets.definitions", "-h", _HOST, "-p", str(port)]
    # Dagster would load a `.env` in its working directory over DAGSTER_HOME, and `-m` would import from there.
    os.chdir(dagster_home)
    os.execve(sys.executable, argv, env)
