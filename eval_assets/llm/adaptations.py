"""Going without a request parameter that a model refuses."""

import re
from collections.abc import Iterable
from typing import Any

# Such a complaint is about the value, or the prompt's length, and leaving the parameter out would hide it.
_ABOUT_A_VALUE = re.compile(r"too (large|long|high|many)|exceed|context|must be (less|at most|between)|range", re.I)


class Adaptations:
    def __init__(self, refused: Iterable[str] = ()) -> None:
        self.refused = set(refused)

    def apply(self, body: dict[str, Any]) -> dict[str, Any]:
        if not self.refused:
            return body
        adapted = {key: value for key, value in body.items() if key not in self.refused}
        if "max_tokens" in self.refused & body.keys() and "max_completion_tokens" not in self.refused:
            adapted["max_completion_tokens"] = body["max_tokens"]
        if "json_schema" in self.refused and "response_format" in adapted:
            adapted["response_format"] = {"type": "json_object"}
        return adapted

    def learn(self, sent: dict[str, Any], complaint: str) -> bool:
        """Whether the same request is worth sending again."""
        if _ABOUT_A_VALUE.search(complaint):
            return False
        optional = ("temperature", "max_tokens", "max_completion_tokens", "include")
        named = {key for key in optional if key in sent and re.search(rf"\b{key}\b", complaint)}
        if "response_format" in sent and re.search(r"response_format|json_schema|json_object|text\.format", complaint):
            named.add("json_schema" if sent["response_format"]["type"] == "json_schema" else "response_format")
        self.refused |= named
        return bool(named)
