"""The outcome of a check, of an attempt and of a whole evaluation."""

from collections.abc import Iterable
from enum import StrEnum


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOT_APPLICABLE = "not_applicable"
    ERROR = "error"

    @classmethod
    def of(cls, passed: bool) -> "Status":
        return cls.PASS if passed else cls.FAIL

    @classmethod
    def worst(cls, statuses: Iterable[str]) -> "Status":
        present = set(statuses)
        return next((status for status in (cls.FAIL, cls.ERROR, cls.PASS) if status in present), cls.NOT_APPLICABLE)


class Ending(StrEnum):
    """How an attempt ended. A crash is the agent's fault; an error is not."""

    COMPLETED = "completed"
    CRASH = "crash"
    ERROR = "error"


class Comparison(StrEnum):
    """The worst first."""

    REGRESSION = "regression"
    INCONCLUSIVE = "inconclusive"
    NO_REGRESSION = "no_regression"

    @property
    def exit_code(self) -> int:
        return {Comparison.NO_REGRESSION: 0, Comparison.REGRESSION: 1, Comparison.INCONCLUSIVE: 3}[self]


class Requirement(StrEnum):
    """What a comparison can be asked to prove."""

    BETTER = "better"
    NO_WORSE = "no-worse"


class Trust(StrEnum):
    """What people's labels say of a judge."""

    CALIBRATED = "calibrated"
    UNRELIABLE = "unreliable"
    TOO_FEW_LABELS = "too_few_labels"
    LAPSED = "lapsed"
    UNCALIBRATED = "uncalibrated"


class Verdict(StrEnum):
    PASSED = "passed"
    MISSED = "missed"
    INCONCLUSIVE = "inconclusive"

    @property
    def exit_code(self) -> int:
        return {Verdict.PASSED: 0, Verdict.MISSED: 1, Verdict.INCONCLUSIVE: 3}[self]
