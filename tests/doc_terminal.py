"""A reader's terminal, and the folder that each page takes the reader to be in."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from doc_pages import command_name
from harness import COMMAND, REPOSITORY, Finished, SuiteFolder, cli
from servers import postgres_server

KEY = "the-readers-key"
# What a synopsis leaves to the reader, by the command where that matters.
_PLACEHOLDERS = {"VERSION": "v2", "V": "v2", "A": "v1", "B": "v2", "N": "1", "DIR": "new", "NAME": "refund_ask_only"}
_FILES = {"labels export": "new.csv", "labels import": "plain.csv", "import": "tests.csv", "cases add": "failure.json"}
# These two could only reach GitHub and the package index, so each is a script that shows what it was given.
_STAND_INS = {"gh": 'echo gh "$@"; cat "${@: -1}"', "uv": 'echo uv "$@"'}
_PIP_OFFLINE = {
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_FIND_LINKS": "",
    "PIP_NO_INDEX": "1",
    "PIP_DRY_RUN": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}


class Terminal:
    def __init__(self, tmp_path, model_url, stack):
        self.folder, self.stack = tmp_path / "reader", stack
        # With no index pip cannot build the clone, so it is asked about the extras of the installed copy.
        self.swaps = {"https://api.example.com/v1": model_url, "pip install '.[": "pip install 'eval-assets["}
        (tools := tmp_path / "bin").mkdir()
        for name, script in _STAND_INS.items():
            (tools / name).write_text(f"#!/usr/bin/env bash\nset -e\n{script}\n")
            (tools / name).chmod(0o755)
        path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = {"PATH": path, "MAKEFLAGS": "", "MY_API_KEY": KEY, **_PIP_OFFLINE}

    def filled_in(self, line):
        for old, new in self.swaps.items():
            line = line.replace(old, new)
        if name := command_name(line):
            values = _PLACEHOLDERS | {"FILE": _FILES.get(name, "out.txt")}
            line = " ".join(values.get(word, word) for word in line.split())
        assert not re.search(r"://(?!(\S*@)?127\.0\.0\.1[:/])", line), f"give `{line}` a server on loopback"
        return line

    def run(self, line):
        line = self.filled_in(line)
        program, *words = shlex.split(line)
        if program == "cd":
            self.folder = (self.folder / words[0]).resolve(strict=True)
        elif program == "export":
            self.env |= dict(word.split("=", 1) for word in words)
        elif program == "eval-assets" and not re.search(r"[$|&;<>*]", line):
            return cli(*words, folder=self.folder, env=self.env)
        else:
            done = subprocess.run(
                ["bash", "-c", line],
                cwd=self.folder,
                env=os.environ | self.env,
                capture_output=True,
                text=True,
                timeout=100,
            )
            return Finished(done.returncode, done.stdout, done.stderr)
        return Finished(0, "", "")


def write_readers_suite(folder, model_url):
    """Two versions that have been run, the first of them twice, and the files that the pages speak of."""
    suite = SuiteFolder(folder)
    suite.settings(
        baseline="v1",
        models={
            name: {"base_url": model_url, "model": f"{name}-model", "api_key_env": "MY_API_KEY"}
            for name in ("agent", "judge")
        },
        agent={"kind": "chat", "model": "agent"},
        judges={"resolved": {"kind": "binary", "model": "judge"}, "better": {"kind": "pairwise", "model": "judge"}},
    )
    suite.cases(
        *({"id": name, "input": f"{name}?", "expect": {"facts": [name]}} for name in ("refund_ask_only", "b", "c"))
    )
    suite.write("prompts/v1.md", "Help the customer.")
    suite.write("prompts/v2.md", "Serve the customer.")
    suite.write("plain.csv", "id,resolved\nrefund_ask_only,1\nb,0\nc,1\n")
    suite.write("tests.csv", "question,__expected\nHow much?,contains: 950\nHow long?,contains: 14\n")
    chat = [{"role": "user", "content": "How much would I get?"}, {"role": "assistant", "content": "Refunded."}]
    suite.lines("failure.json", [{"messages": chat}])
    suite.lines("traces.json", [_trace(*chat)])
    suite.run(env={"MY_API_KEY": KEY})
    suite.settings(targets={"all_pass": 1})
    for version in ("v1", "v2"):
        suite.run(version=version, env={"MY_API_KEY": KEY})


def _trace(asked, answered):
    said = {
        f"gen_ai.{side}.messages": json.dumps(
            [{"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]}]
        )
        for side, m in (("input", asked), ("output", answered))
    }
    values = said | {"gen_ai.operation.name": "chat"}
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "chat", "startTimeUnixNano": "1", "endTimeUnixNano": "2"}
    span["attributes"] = [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def in_the_suite(terminal, suite):
    shutil.copytree(suite, terminal.folder)


def in_a_clone(terminal, _):
    """One that make takes for installed already."""
    clone = terminal.folder
    for name in ("datasets", "examples"):
        shutil.copytree(REPOSITORY / name, clone / name, ignore=shutil.ignore_patterns(".eval-assets"))
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy2(REPOSITORY / name, clone)
    (clone / ".venv/bin").mkdir(parents=True)
    (clone / ".venv/bin/eval-assets").symlink_to(COMMAND)
    for name in ("bin/pip", "installed"):
        (clone / ".venv" / name).touch()


def in_an_example(name):
    def enter(terminal, suite):
        in_a_clone(terminal, suite)
        terminal.folder /= f"datasets/{name}"

    return enter


def in_a_clone_with_postgres(terminal, suite):
    in_a_clone(terminal, suite)
    terminal.env["PGPORT"] = terminal.stack.enter_context(postgres_server("secret"))["PGPORT"]
    terminal.swaps |= {"localhost": "127.0.0.1", "…": "secret"}


def in_the_suite_with_postgres(terminal, suite):
    shutil.copytree(suite, terminal.folder, ignore=shutil.ignore_patterns(".eval-assets"))
    SuiteFolder(terminal.folder).edit("suite.yaml", "baseline:", "dagster_postgres_env: DAGSTER_PG_URL\nbaseline:")
    port = terminal.stack.enter_context(postgres_server("secret"))["PGPORT"]
    terminal.swaps["USER:PASSWORD@HOST/DATABASE"] = f"desk:secret@127.0.0.1:{port}/postgres"


def in_a_pull_request(terminal, suite):
    """A checkout with a pinned baseline and no store."""
    evals = SuiteFolder(shutil.copytree(suite, terminal.folder / "evals"))
    evals.json("baseline", "pin", env=terminal.env)
    shutil.rmtree(evals.path / ".eval-assets")
    evals.write("prompts/v1.md", "Help the customer, briefly.")
    terminal.env["PR"] = "12"
    assert not terminal.run("git init -q --bare ../origin && git init -q && git remote add origin ../origin").code
    assert not terminal.run("git config push.default current").code
