"""Every problem of a suite at once, without calling a model."""

from eval_assets.agents.command import CommandAgent
from eval_assets.agents.python import PythonAgent
from eval_assets.agents.recorded import read_recordings
from eval_assets.agents.wire import Wire
from eval_assets.errors import Problems, suggest
from eval_assets.llm.redaction import Secrets, secrets_kept_out
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.live_agent import require_user_model
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.scoring.rules import load_custom_checks
from eval_assets.pipeline.workspace import Workspace
from eval_assets.store.tables import pin_file
from eval_assets.suite.agent_settings import (
    CommandAgentSettings,
    HttpAgentSettings,
    PythonAgentSettings,
    RecordedAgentSettings,
)
from eval_assets.suite.folder import Suite, Version, prompt_files, version_names
from eval_assets.suite.setting_types import NAME_PATTERN
from eval_assets.usercode.loading import inside_suite


def validate_suite(workspace: Workspace) -> None:
    suite, problems = workspace.suite, Problems()
    names, baseline = version_names(suite.folder), suite.settings.baseline
    split = "dev"
    with problems.collect():
        split = suite.cases[0].split
    problems += [
        f"prompts/{path.name}: a version's name takes letters, digits, `.`, `_` and `-` only. Rename the file."
        for path in prompt_files(suite.folder)
        if not NAME_PATTERN.fullmatch(path.stem)
    ]
    if not names:
        problems.append("prompts/: there is no version. Add a prompt file, such as prompts/v1.md.")
    elif baseline and baseline not in names and not pin_file(suite.folder, baseline).path.exists():
        place = suite.document.place(("baseline",))
        problems.append(f"{place}: there is no version `{baseline}`. {suggest(baseline, names)}")
    problems += [
        f"{suite.document.place(('nightly', 'versions'))}: there is no version `{name}`. {suggest(name, names)}"
        for name in suite.settings.nightly.versions
        if name not in names
    ]
    with inside_suite(suite.folder):
        for name in names:
            evaluation = Evaluation(workspace, Request(name, split))
            with problems.collect():
                evaluation.check()
            with problems.collect():
                _ = evaluation.subject
                _load_agent(suite, evaluation.version)
            with problems.collect():
                require_user_model(evaluation.version, suite.cases)
        with problems.collect():
            load_custom_checks(suite)
    with secrets_kept_out(suite.settings.models.values()):
        problems.raise_any()


def _load_agent(suite: Suite, version: Version) -> None:
    agent, place = version.agent, version.place("agent")
    if isinstance(agent, RecordedAgentSettings):
        read_recordings(suite.folder / agent.path, agent.path)
    elif isinstance(agent, PythonAgentSettings):
        PythonAgent(agent, place)
    elif isinstance(agent, HttpAgentSettings):
        Wire(agent, place)
    elif isinstance(agent, CommandAgentSettings):
        CommandAgent(agent, suite.folder, place, Secrets(suite.settings.models.values()).redact)
    elif agent.tools:
        from eval_assets.agents.chat import ChatTools

        ChatTools(agent.tools, place)
