"""The trials that the gate asks for: the candidate's, and the baseline's that keep up with them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import obtain, other_models
from eval_assets.pipeline.gate.pairing import as_outcome, by_case, comparable
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.outcomes import score
from eval_assets.pipeline.spool import Spool
from eval_assets.stats.exact import differ
from eval_assets.stats.paired import Outcome, PairedCase, Trials, tally
from eval_assets.store.tables import Table

_DRIFT_LEVEL = 0.0002  # it is looked for after every round


@dataclass
class Reruns:
    """Further trials of `runs`, made by `agent` and scored by `scorer`."""

    agent: Evaluation
    scorer: Evaluation
    runs: Table
    first_trial: int
    spool: Spool
    ignored: set[str]
    limits: Mapping[str, float]
    announce: Callable[[], None]
    _outcomes: dict[str, list[Outcome]] = field(default_factory=dict)

    def __call__(self, wanted: Mapping[str, int]) -> Trials:
        trials = [
            (case, self.first_trial + number)
            for case in self.scorer.cases
            for number in range(len(self._outcomes.get(case.id, ())), wanted.get(case.id, 0))
        ]
        if trials:
            self.announce()
            known, label = len(self.spool.outcomes), "Confirming" if self.agent is self.scorer else "Baseline"
            self.spool.extend(score(self.scorer, obtain(self.agent, self.runs, trials, label), Reuse()))
            for case_id, rows in by_case(comparable(self.spool.outcomes[known:], self.ignored)).items():
                self._outcomes.setdefault(case_id, []).extend(as_outcome(row, self.limits) for row in rows)
        return self._outcomes

    def of_baseline(self, cases: list[PairedCase], rounds: int) -> Trials | None:
        """None once they show that it is no longer the agent that it was."""
        trials = self(dict.fromkeys((case.id for case in cases), rounds))
        has_drifted = differ([(tally(case.baseline), tally(trials[case.id])) for case in cases], _DRIFT_LEVEL)
        return None if has_drifted or other_models(self.runs, (r["model"] for r in self.spool.outcomes)) else trials
