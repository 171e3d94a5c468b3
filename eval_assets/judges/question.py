"""The one way that a judge asks a model: request, parse and error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eval_assets.fingerprint import digest
from eval_assets.judges.verdict import NoVerdict, read_object
from eval_assets.llm.completion import EndpointError, Veto
from eval_assets.suite.model_settings import ModelSettings

if TYPE_CHECKING:
    from eval_assets.llm.client import Model

Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Answer:
    question: "Question"
    shown: str
    key: str
    record: Record
    """As journalled: `value` or else `error`, with the raw reply, the model and the tokens."""

    @property
    def value(self) -> Any:
        return self.record.get("value")


def strict_object(**properties: Any) -> dict[str, Any]:
    """Models write fields in this order, so reasoning goes first."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


class Question:
    def __init__(
        self,
        model_name: str,
        model: ModelSettings,
        system: str,
        schema: dict[str, Any],
        read: Callable[[Record], Record],
    ) -> None:
        """`read` keeps what matters of the model's JSON, or raises NoVerdict."""
        self.model_name, self.system, self._read = model_name, system, read
        formats: dict[str, dict[str, Any]] = {
            "json_schema": {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": True, "schema": schema},
            },
            "json_object": {"type": "json_object"},
        }
        self._format = {"response_format": formats[model.response_format]} if model.response_format in formats else {}
        self.identity = {"system": system, "model": model.identity(), **self._format}
        self.fingerprint = digest(self.identity)

    async def put(self, model: "Model", shown: str, key: str, veto: Veto) -> Record:
        messages = [{"role": "system", "content": self.system}, {"role": "user", "content": shown}]
        try:
            completion = await model.complete({"messages": messages, **self._format}, key, veto, temperature=0)
        except EndpointError as error:
            return {"error": str(error), "input_tokens": 0, "output_tokens": 0}
        record = {
            "raw_reply": completion.text or completion.refusal,
            "model": completion.model,
            "latency_s": completion.latency_s,
            "adaptations": model.refused_parameters,
            **(completion.usage or {}),
        }
        try:
            return record | {"value": self._read(read_object(completion, shown))}
        except NoVerdict as error:
            return record | {"error": str(error)}
