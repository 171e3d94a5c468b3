"""What an importer produces."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from eval_assets.agents.recorded import Recording
from eval_assets.errors import UsageError
from eval_assets.suite.case_files import Row
from eval_assets.suite.dataset import default_id
from eval_assets.suite.validation import validated

Json = dict[str, Any]


@dataclass(frozen=True)
class Untranslated:
    case_id: str
    place: str
    assertion: Any
    reason: str


@dataclass
class Bundle:
    prompt: str = ""
    cases: dict[str, Json] = field(default_factory=dict)
    recordings: list[Json] = field(default_factory=list)
    untranslated: list[Untranslated] = field(default_factory=list)
    currency: str | None = None
    """Of its limits on cost, if it has any."""
    notes: list[str] = field(default_factory=list)
    said: list[Json] = field(default_factory=list)
    """For each recording, what the user said: `input`, and any later `turns`."""
    _copies: Counter[str] = field(default_factory=Counter)
    _trials: dict[str, set[int]] = field(default_factory=dict)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def keep_prompt(self, prompt: str) -> None:
        if prompt and self.prompt and prompt != self.prompt:
            self.note("The runs have different system prompts. The version's prompt is the first of them.")
        self.prompt = self.prompt or prompt

    def add_case(self, place: str, case: Json, untranslated: list[tuple[Any, str]] | None = None) -> None:
        """A row of a dataset, with each assertion that is not checked and the reason."""
        case = {key: value for key, value in case.items() if value not in (None, [], {}) or key == "input"}
        if "id" not in case:
            case = self._named(case)
        case_id = case["id"] = str(case["id"])
        if untranslated:
            expect = case.setdefault("expect", {})
            expect["extra"] = expect.get("extra", {}) | {"untranslated": [assertion for assertion, _ in untranslated]}
            self.untranslated += [Untranslated(case_id, place, *entry) for entry in untranslated]
        validated(Row, case, lambda _: place)
        if self.cases.setdefault(case_id, case) is not case:
            raise UsageError(f"{place}: the id `{case_id}` is used twice. Give each record its own.")

    def add_unanswered(self, place: str, case: Json) -> str:
        """The case of a run, unless another run has brought it. Gives its id."""
        case_id = _id_of(case) if case.get("id") in (None, "") else str(case["id"])
        case = case | {"id": case_id}
        if self.cases.get(case_id) != case:
            self.add_case(place, case)
        return case_id

    def add_run(self, place: str, case: Json, result: Json, said: Json | None = None) -> None:
        """A recorded attempt. Runs of one case are its trials."""
        case_id = self.add_unanswered(place, case)
        trials = self._trials.setdefault(case_id, set())
        trial = max(trials, default=-1) + 1 if result.get("trial") is None else result["trial"]
        recording = {"case_id": case_id} | {key: value for key, value in result.items() if value is not None}
        checked = validated(Recording, recording | {"trial": trial}, lambda _: place)
        trial = checked.trial or 0
        if trial in trials:
            raise UsageError(f"{place} repeats trial {trial} of {case_id}. Remove one.")
        trials.add(trial)
        self.recordings.append(recording | {"reply": checked.reply, "trial": trial})
        self.said.append(said or {key: case[key] for key in ("input", "turns") if key in case})

    def _named(self, case: Json) -> Json:
        """Rows with one input share a scenario, so that the split cannot part them."""
        first = _id_of(case)
        self._copies[first] += 1
        if self._copies[first] == 1:
            return {"id": first} | case
        return {"id": f"{first}-{self._copies[first]}", "scenario": first} | case


def _id_of(case: Json) -> str:
    """From what was asked, so that two recordings of the same questions pair up in `compare`."""
    return default_id(None, [case["input"], case["turns"]] if case.get("turns") else case["input"])
