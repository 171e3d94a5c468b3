"""One version on one split: what every stage needs to know, worked out once."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property, partial

from eval_assets.errors import Problems
from eval_assets.fingerprint import digest
from eval_assets.judges.judge import Judge
from eval_assets.judges.kinds import judges_of
from eval_assets.pipeline import test_split
from eval_assets.pipeline.budget import Budget
from eval_assets.pipeline.input_names import CHECKS_CODE
from eval_assets.pipeline.metrics import check_names
from eval_assets.pipeline.request import Request, select_cases
from eval_assets.pipeline.subject import Subject, subject_of
from eval_assets.pipeline.workspace import Workspace
from eval_assets.store.order import whole_runs
from eval_assets.store.tables import Partition, Table
from eval_assets.suite.agent_settings import OutsideAgentSettings, RecordedAgentSettings
from eval_assets.suite.case import Case
from eval_assets.suite.folder import Version
from eval_assets.usercode.revision import UserCode

FIRST_ROUND = "first"


class Evaluation:
    def __init__(self, workspace: Workspace, request: Request, stored_runs: Table | None = None) -> None:
        """With `stored_runs`, those replies are scored again and the agent is never looked at."""
        self.workspace, self.suite, self.request = workspace, workspace.suite, request
        self.partition = Partition(request.version, request.split, request.is_partial)
        self.is_rescore = stored_runs is not None
        self.tables: dict[str, Table] = {"agent_runs": stored_runs} if stored_runs else {}
        """Those settled so far. Later stages read these, whatever another run adds to the store meanwhile."""
        self.calls: Counter[str] = Counter()
        self.calls_by_asset: dict[str, dict[str, int]] = {}
        settings = workspace.suite.settings
        self.budget = Budget(settings.budget if request.budget is None else request.budget, settings.currency)
        self.dagster_run_id = ""
        self.only_looks = False
        """It asks whether the stored run is out of date, and will not run anything."""
        self._test_use_logged = False
        self._suspended_round: str | None = None

    def check(self) -> None:
        """Raises every problem that can be seen without running anything."""
        problems = Problems()
        with problems.collect():
            _ = self.cases
        with problems.collect():
            check_names(self.suite, self.version)
        for part in ("judges", "check_code", *(() if self.is_rescore else ("subject",))):
            with problems.collect():
                getattr(self, part)
        problems.raise_any()

    @cached_property
    def version(self) -> Version:
        return self.suite.version(self.request.version)

    @cached_property
    def cases(self) -> list[Case]:
        return select_cases(self.suite.cases, self.request)

    def digest_of_cases(self, aspect: Hashable, of_case: Callable[[Case], object]) -> str:
        """Worked out once for each `aspect`, which must name all that `of_case` depends on. None leaves a case out."""
        known, key = self.workspace.case_digests, (aspect, self.request.split, self.request.only)
        if key not in known:
            known[key] = digest([found for case in self.cases if (found := of_case(case)) is not None])
        return known[key]

    @cached_property
    def subject(self) -> Subject:
        return subject_of(self.workspace, self.version)

    @cached_property
    def judges(self) -> dict[str, Judge]:
        return {} if self.request.no_judge else judges_of(self.suite, self.version)

    @cached_property
    def check_code(self) -> UserCode | None:
        checks, place = self.suite.settings.checks, self.suite.document.place(("checks", "custom"))
        if not checks.custom:
            return None
        workspace, targets = self.workspace, list(checks.custom.values())
        stored = partial(workspace.stored_states, self.request.version, CHECKS_CODE, "rule_checks", "baseline")
        return UserCode(self.suite, "checks", targets, checks, place, workspace.journal, workspace.contents, stored)

    @property
    def baseline_name(self) -> str | None:
        return self.request.baseline or self.suite.settings.baseline

    @property
    def trials(self) -> int:
        return self.request.trials or self.suite.settings.trials

    @property
    def is_opaque(self) -> bool:
        """Nothing can show that the agent is still the one that made a past run.

        Of Python code that shows when it first reaches outside, which may be in the middle of a run.
        """
        agent = self.version.agent
        if isinstance(agent, OutsideAgentSettings):
            return not agent.revision
        if isinstance(agent, RecordedAgentSettings) or agent.revision:
            return False
        if self.is_rescore:  # its code may be gone
            return bool(self.tables["agent_runs"].details.get("runs_again"))
        return bool(self.subject.code and self.subject.code.reached)

    @property
    def _scope(self) -> str:
        request = self.request
        return "|".join([request.version, request.split, str(request.no_judge), *sorted(request.only)])

    @property
    def opaque_scope(self) -> str:
        return f"{self._scope}|opaque"

    @cached_property
    def sampling_round(self) -> str:
        """Attempts are reused within a round. `--fresh` starts one, or resumes one that was cut short.

        So does every run of an opaque agent.
        """
        request = self.request
        if self.is_opaque and (self.only_looks or "agent_runs" in self.tables):
            runs = self.tables.get("agent_runs") or self.workspace.store.newest("agent_runs", self.partition)
            return str(runs.details["round"]) if runs else FIRST_ROUND
        if request.fresh or self.is_opaque:
            journal, scope = self.workspace.journal, self._scope
            if request.dry_run:
                return journal.round_left_open(scope if request.fresh else self.opaque_scope) or "not yet opened"
            if not request.fresh:
                return journal.open_round(self.opaque_scope)
            if self.is_opaque:  # the way to give up an unfinished run of a service that has changed since
                journal.close_round(journal.open_round(self.opaque_scope), self.opaque_scope)
            return journal.open_round(scope)
        runs_so_far = whole_runs(self.workspace.store, Partition(request.version, request.split))
        return str(runs_so_far[-1].details["round"]) if runs_so_far else FIRST_ROUND

    def begin_sampling(self) -> None:
        """If the agent turns out to be opaque, this is the round to resume."""
        self._suspended_round = self.sampling_round

    def allow_resuming(self, allowed: bool) -> None:
        """A service that went down may come back as another build, whose replies must not join the earlier ones."""
        journal, scope = self.workspace.journal, self._scope if self.request.fresh else self.opaque_scope
        if allowed and self.is_opaque and self._suspended_round:
            journal.open_round(scope, self._suspended_round)
        elif not allowed and self.is_opaque and (left_open := journal.round_left_open(scope)):
            journal.close_round(left_open, scope)
            self._suspended_round = left_open

    def close_round(self) -> None:
        """Once its results are out, by whichever command, the next `--fresh` must start another."""
        # An opponent's replies are out only with the duels, and a kill before then must not cost them.
        if self.is_rescore or self.request.goal == "agent_runs":
            return
        if self.budget.stopped or (self.budget.gave_up and not self.is_opaque):
            return
        journal, split = self.workspace.journal, self.request.split
        journal.close_round(self.sampling_round, f"{self.request.version}|{split}|")
        if (duels := self.tables.get("pairwise")) and duels.details["opponent"]:
            journal.close_round(duels.parent("opponent").details["round"], f"{duels.details['opponent']}|{split}|")

    def log_test_use(self) -> None:
        if self.request.split == "test" and not self._test_use_logged:
            test_split.require_reason(self.request)
            test_split.log_use(self.workspace, self.request, self.dagster_run_id)
            self._test_use_logged = True
