"""What one command, or one Dagster run, may spend."""

from dataclasses import dataclass

from eval_assets.errors import UsageError
from eval_assets.llm.prices import Pricer
from eval_assets.pipeline.workspace import now
from eval_assets.suite.folder import Suite


@dataclass
class Budget:
    limit: float | None
    currency: str
    spent: float = 0.0
    is_blind: bool = False
    gave_up: bool = False
    """On an endpoint, so that calls are left to make."""
    stopped: str | None = None
    """Why a call that was due was not made."""

    @property
    def was_cut_short(self) -> bool:
        return self.gave_up or bool(self.stopped)

    def add(self, cost: float | None) -> None:
        self.spent += cost or 0.0
        self.is_blind |= cost is None

    def refusal(self) -> str | None:
        """Asked before each call."""
        if self.limit is not None and self.spent >= self.limit:
            self.stopped = f"the budget of {self.limit:g} {self.currency} is spent; run it again to carry on"
        elif self.limit is not None and self.is_blind:
            self.stopped = "a call's cost is unknown, so the budget cannot be kept; report `cost` or `usage`"
        return self.stopped

    def require_price(self, suite: Suite, model: str) -> None:
        pricer = Pricer(suite.settings.models[model], self.currency)
        if self.limit is not None and pricer.cost({"input_tokens": 1, "output_tokens": 1}, now()) is None:
            place = suite.document.place(("models", model))
            raise UsageError(f"{place}: a budget cannot be kept, since `{model}` has no known price. Add its `price`.")
