"""The docs, held to the product. Commands are taken from the pages, so a new one is run or fails here."""

import csv
import json
import re
import shlex
import tarfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.request import Request, urlopen

import doc_terminal as reader
import pytest
import yaml
from doc_pages import (
    COMMANDS,
    PAGES,
    anchors,
    command_name,
    fences,
    languages,
    links,
    options_in,
    options_of,
    scripts,
    spans,
)
from harness import REPOSITORY, ModelServer, free_port, serving

from eval_assets.judges.kinds import judges_of
from eval_assets.suite.folder import Suite

# Commands that need the package index, a browser or a cluster, or that would start these tests again.
# Each gives the file that runs it, and a pattern that shows so there.
RUN_ELSEWHERE = {
    r"make (lint|test|test-all)": (".ci/run", r"(?m)^make \1( |$)"),
    r"\.ci/run": (".ci/run", r"^#!"),  # CI itself
    r"\.ci/services": (".ci/run", r"(?m)^\.ci/services$"),
    r"pip install (\.|-r requirements\.txt)": ("tests/test_install.py", r'(?s)git\+.*"install"'),
    r"eval-assets ui": ("tests/test_ui.py", r'COMMAND, "ui"'),
    r"dagster dev -w workspace\.yaml": ("tests/test_ui.py", r'"dagster", "dev", "-w", "workspace\.yaml"'),
    r"dask (scheduler) --host SCHEDULER": ("tests/test_cluster.py", r'(?s)"--host".*"\1"'),
    r"dask (worker) tcp://SCHEDULER:8786 --nthreads 1": ("tests/test_cluster.py", r'"\1", address.*"--nthreads"'),
    r"python benchmarks/(\w+)\.py.*": ("tests/test_benchmarks.py", r"\b\1\b"),
}

# Where the reader is. By default, in a suite with the versions v1 and v2, both of which have been run.
PLACES = {
    "README.md": reader.in_a_clone,
    "docs/development.md": reader.in_a_clone,
    "docs/retrievers.md": reader.in_a_clone,
    "docs/langgraph.md": reader.in_a_clone_with_postgres,
    "datasets/support/README.md": reader.in_an_example("support"),
    "datasets/it_helpdesk/README.md": reader.in_an_example("it_helpdesk"),
}


@dataclass
class Outcome:
    says: str = ""
    code: int = 0
    then: Callable = lambda _: True
    """Is given the folder, and must be true of it."""


def holds(name, text):
    return lambda folder: text in (folder / name).read_text(encoding="utf-8")


def label_the_sample(folder):
    (sheet,) = {*folder.glob("new.csv"), *folder.glob("sample.csv")}
    rows = list(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines()))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"resolved": "1"} for row in rows)
    return len(rows) == 3


def is_a_backup(folder):
    with tarfile.open(folder / "evals-backup.tgz") as archive:
        names = set(archive.getnames())
    return {
        ".eval-assets/journal.sqlite",
        ".eval-assets/store/ledger.jsonl",
    } <= names and ".eval-assets/locks" not in names


# The first pattern that a command starts with, after any `eval-assets`, gives its outcome.
OUTCOMES = {
    r"(cd|export) ": Outcome(),
    r"cp prompts": Outcome(then=holds("prompts/v2.md", "online shop")),
    r"tar ": Outcome(then=is_a_backup),
    r"gh pr comment": Outcome(r"gh pr comment 12 .*v1 against v1.*NO WORSE.*What changed: prompts/v1.md"),
    r"git (add|push)": Outcome(),
    r"git .* commit": Outcome(r"Pin the baseline.*1 file changed"),
    r"pip install": Outcome(r"^(?!.*does not provide the extra).*already satisfied"),
    r"make demo": Outcome(r"offline-v1 on dev: PASSED.*offline-v2 on dev: PASSED"),
    r"make constraints": Outcome(r"\nuv pip compile pyproject.toml .* -o constraints.txt"),
    r"PYTHONPATH=\S+ eval-assets run v1 --suite examples/retriever": Outcome(r"Recall@3 +100\.0%.*MRR +0\.833"),
    r"init": Outcome(r"Wrote the starter suite"),
    r"validate": Outcome(r"The suite is valid"),
    r"run \S+ --dry-run": Outcome(r"It would make \d+ agent calls"),
    # The scripted agent calls no tool, so it is worse than the examples ask.
    r"run model-v1": Outcome(r"answered by agent-model.*model-v1 on dev: MISSED", code=1),
    r"compare model-v2": Outcome(r"CANNOT TELL, the baseline can vouch for nothing", code=3),
    r"compare model-v1": Outcome(r"model-v1 against offline-judged on dev: WORSE", code=1),
    r"compare offline-v2": Outcome(r"boundary_day15.*offline-v2 against offline-v1 on dev: WORSE", code=1),
    r"compare v1 --suite evals": Outcome(
        r"pinned in baselines/v1.parquet", then=holds("comparison.xml", 'failures="0"')
    ),
    r"(run|rescore)": Outcome(r" on dev: PASSED"),
    r"compare": Outcome(r"Cases compared: [1-9].* on dev: NO WORSE"),
    r"baseline pin v1 --suite evals": Outcome(r"Pinned .* 18 attempts"),
    r"baseline pin": Outcome(r"Pinned .* 18 attempts", then=lambda folder: (folder / "baselines/v1.parquet").exists()),
    r"pairwise": Outcome(r"v1 against v2 on dev"),
    r"report .*--format html": Outcome(then=holds("report.html", "refund_ask_only")),
    r"report": Outcome(r"v2 on dev: PASSED"),
    r"status": Outcome(r"v1 on dev: fresh.*v2 on dev: fresh"),
    r"history": Outcome(r"v1 on dev.*100\.0%.*v2 on dev"),
    r"explain": Outcome(r"all_pass of v2 on dev, execution 1: 1\.000.*Serve the customer"),
    r"audit": Outcome(r"All [1-9]\d* tables are whole"),
    r"prune --keep": Outcome(r"Dropped [1-9]\d* tables"),
    r"prune --broken": Outcome(r"Dropped 0 tables"),
    r"labels export": Outcome(r"Wrote 3 replies", then=label_the_sample),
    r"labels import": Outcome(r"Read 3 labels", then=holds("labels/labels.jsonl", "refund_ask_only")),
    r"calibrate": Outcome(r"Judges of v\d on dev: resolved"),
    r"import traces": Outcome(r"as otel\. Cases: 1", then=holds("prod/recordings/may.jsonl", "Refunded.")),
    r"import": Outcome(r"as promptfoo\. Cases: 2"),
    r"cases add": Outcome(r"Added `refund_ask_only-", then=holds("cases/added.jsonl", "How much would I get?")),
}


def shows_the_assets(url):
    query = json.dumps({"query": "{ assetNodes { assetKey { path } } }"}).encode()
    with urlopen(Request(f"{url}/graphql", query, {"Content-Type": "application/json"})) as answer:
        return b'["aggregates"]' in answer.read()


def shows_the_cases(url):
    with urlopen(url) as answer:
        return b"refund_ask_only" in answer.read()


# Each is given a free port, since the developer may be using the default one.
SERVERS = {
    "make ui": ("make ui DEMO='--suite datasets/support --port {}'", shows_the_assets),
    "eval-assets view": ("eval-assets view --port {}", shows_the_cases),
}


def elsewhere(line):
    """The file that runs it, and the pattern that shows so."""
    for pattern, (file, proof) in RUN_ELSEWHERE.items():
        if found := re.fullmatch(pattern, line):
            return file, proof.replace(r"\1", found[1]) if found.groups() else proof
    return None


def outcome_of(line):
    return next((o for start, o in OUTCOMES.items() if re.match(start, line.removeprefix("eval-assets "))), None)


def place_of(script):
    if script.is_workflow:
        return reader.in_a_pull_request
    if any("DAGSTER_PG_URL" in line for line in script.lines):
        return reader.in_the_suite_with_postgres
    return PLACES.get(script.page, reader.in_the_suite)


SCRIPTS = [script for page in PAGES for script in scripts(page)]
LINES = sorted({line for script in SCRIPTS for line in script.lines})
# The same lines in the same place are run once.
TO_RUN = {(s.lines, place_of(s)): s for s in SCRIPTS if not all(map(elsewhere, s.lines))}.values()


def fitting(schema):
    """The most favourable value that a judge's schema allows."""
    if "properties" in schema:
        return {name: fitting(part) for name, part in schema["properties"].items()}
    return schema["enum"][0] if "enum" in schema else {"boolean": True, "string": "Fine.", "array": []}[schema["type"]]


@pytest.fixture(scope="module")
def model_url():
    def answer(request):
        if request["headers"].get("Authorization") != f"Bearer {reader.KEY}":
            return 401, {"error": {"message": "wrong key"}}, {}
        if "response_format" in request:
            return json.dumps(fitting(request["response_format"]["json_schema"]["schema"]))
        return f"{request['messages'][0]['content'][:20]} About {request['messages'][-1]['content']}"

    with ModelServer() as server:
        server.script = {"agent-model": answer, "judge-model": answer}
        yield server.url


@pytest.fixture(scope="module")
def readers_suite(tmp_path_factory, model_url):
    reader.write_readers_suite(folder := tmp_path_factory.mktemp("docs") / "suite", model_url)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "script", TO_RUN, ids=lambda script: f"{script.page}: {next(x for x in reversed(script.lines) if not elsewhere(x))}"
)
def test_the_commands_do_what_the_page_says(script, tmp_path, model_url, readers_suite):
    with ExitStack() as stack:
        terminal = reader.Terminal(tmp_path, model_url, stack)
        place_of(script)(terminal, readers_suite)
        for line in script.lines:
            if line in SERVERS:
                (command, works), port = SERVERS[line], free_port()
                with serving(shlex.split(command.format(port)), port, terminal.folder, terminal.env) as url:
                    assert works(url), line
            elif not elsewhere(line):
                wanted, finished = outcome_of(line), terminal.run(line)
                said = f"{line}\n{finished.out}{finished.err}"
                assert finished.code == wanted.code, said
                assert re.search(wanted.says, finished.out + finished.err, re.DOTALL), said
                assert wanted.then(terminal.folder), said


@pytest.mark.slow
def test_the_store_reads_in_pandas_as_the_page_says(readers_suite, monkeypatch):
    (snippet,) = fences("docs/store.md", "python")
    statements, _, last = snippet.strip().rpartition("\n")
    monkeypatch.chdir(readers_suite)
    exec(statements, names := {})
    assert eval(last, names)["refund_ask_only", "pass"] == 1


def test_every_command_is_run_here_or_by_another_file():
    assert {language for page in PAGES for language in languages(page)} <= {
        "sh",
        "yaml",
        "json",
        "python",
        "markdown",
        "",
    }
    assert [line for line in LINES if not (line in SERVERS or elsewhere(line) or outcome_of(line))] == []
    for line in filter(elsewhere, LINES):
        file, proof = elsewhere(line)
        assert re.search(proof, (REPOSITORY / file).read_text(encoding="utf-8")), f"{file} does not run `{line}`"
        assert all((REPOSITORY / name).exists() for name in re.findall(r"benchmarks/\S+", line)), line
    assert {command_name(line) for line in LINES} >= COMMANDS.keys()


def test_every_documented_option_exists():
    known = {option for name in COMMANDS for option in options_of(name)} | {"--help"}
    for page in PAGES:
        for text, _ in spans(page):
            if name := command_name(text):
                assert options_in(text) <= options_of(name).keys(), f"{page}: {text}"
            elif text.startswith("--"):
                assert options_in(text) <= known, f"{page}: {text}"


def test_the_reference_gives_every_option_of_every_command():
    listed = {name: {"--suite", "--json"} for name in COMMANDS}
    for text, is_listed in spans("docs/commands.md"):
        if is_listed:
            listed[command_name(text)] |= options_in(text)
    assert listed == {name: set(options_of(name)) for name in COMMANDS}


def test_links_and_anchors_resolve_and_the_readme_leads_to_every_page():
    for page in PAGES:
        for link in links(page):
            if not link.startswith("https://"):
                name, _, anchor = link.partition("#")
                target = ((REPOSITORY / page).parent / name).resolve() if name else REPOSITORY / page
                assert target.exists(), f"{page}: {link}"
                assert not anchor or anchor in anchors(target.relative_to(REPOSITORY)), f"{page}: {link}"
    assert {page for page in PAGES if "/" in page} <= {link.partition("#")[0] for link in links("README.md")}


def test_the_settings_and_cases_in_the_pages_are_valid(suite, monkeypatch):
    names = ("main", "grader", "first", "second", "third", "small", "large")
    around = {
        "cases": ["cases.yaml"],
        "models": {name: {"base_url": "", "model": name} for name in names},
        "agent": {"kind": "chat", "model": "main"},
    }
    for text in (text for page in PAGES for text in fences(page, "yaml")):
        written = yaml.safe_load(text)
        if isinstance(written, dict) and written.keys() & {"jobs", "resources"}:
            continue  # GitHub's and Dagster's
        for variable in re.findall(r"\$\{(\w+)\}", text):
            monkeypatch.setenv(variable, "value")
        cases, settings = (text, "") if isinstance(written, list) else ("- input: Hello", text)
        rest = {key: value for key, value in around.items() if not settings or key not in written}
        suite.write("suite.yaml", settings + (yaml.safe_dump(rest) if rest else ""))
        for name in ("cases.yaml", "cases/all.yaml"):
            suite.write(name, cases)
        loaded = Suite(suite.path)
        if not loaded.settings.fields:  # which names the columns of a table that the page does not show
            assert loaded.cases
            judges_of(loaded, loaded.version("v1"))


@pytest.mark.slow
def test_the_run_config_is_one_that_dagster_takes():
    from eval_assets.defs.resources import RunSettings

    (config,) = map(yaml.safe_load, fences("docs/dagster.md", "yaml"))
    given = config["resources"]["runner"]["config"]
    assert RunSettings(**given).model_dump() == given
