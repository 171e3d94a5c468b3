"""The product as a user installs it, away from the checkout."""

import json
import subprocess
import sys
import zipfile

import pytest
from harness import REPOSITORY

pytestmark = pytest.mark.slow


def run(*argv, cwd):
    return subprocess.run([str(word) for word in argv], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_from_a_wheel_and_from_a_git_url(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, REPOSITORY, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if ".eval-assets" in name or name.endswith(".pyc")]
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, command = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/eval-assets"
    for folder, source in (("wheel", wheel), ("git", f"git+{REPOSITORY.as_uri()}")):
        run(pip, "install", "-q", "-c", REPOSITORY / "constraints.txt", source, cwd=tmp_path)
        run(command, "init", folder, "--example", "support", cwd=tmp_path)
        assert json.loads(run(command, "run", "offline-v1", "--json", cwd=tmp_path / folder))["cases"] == 73
        run(pip, "uninstall", "-qy", "eval-assets", cwd=tmp_path)
