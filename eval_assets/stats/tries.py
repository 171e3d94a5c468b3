"""How often to try an attempt that errored, and when its errors can no longer be bad luck."""

from dataclasses import dataclass

_MIN_TRIES, _MAX_TRIES = 3, 12
_BY_CHANCE = 0.01


@dataclass
class Tries:
    """The passes over one set of attempts. Each pass takes those that errored in the one before."""

    made: int = 0
    answered: int = 0
    errors_before_answers: int = 0

    def add(self, attempts: int, errors: int) -> None:
        self.answered += attempts - errors
        self.errors_before_answers += (attempts - errors) * self.made
        self.made += 1

    @property
    def wait_s(self) -> float:
        return min(0.25 * self.made, 1.0)

    def rule_out_chance(self, left: int) -> bool:
        """Going by how often the attempts that were answered in the end had errored."""
        flakiness = self.errors_before_answers / max(self.answered + self.errors_before_answers, 1)
        return self.made >= _MIN_TRIES and (self.answered + left) * flakiness**self.made < _BY_CHANCE

    def may_repeat(self, left: int) -> bool:
        return self.made < _MAX_TRIES and not self.rule_out_chance(left)
