"""`kind: binary`: a model writes a critique, then passes or fails the reply."""

from typing import TYPE_CHECKING, Any

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest
from eval_assets.judges import instructions
from eval_assets.judges.material import Material
from eval_assets.judges.verdict import JudgeVerdict, NoVerdict, read_binary
from eval_assets.llm.completion import EndpointError
from eval_assets.status import Status
from eval_assets.suite.judge_settings import BinaryJudgeSettings
from eval_assets.suite.model_settings import ModelSettings

if TYPE_CHECKING:
    from eval_assets.llm.client import Model

_SCHEMA = {
    "type": "object",
    "properties": {"critique": {"type": "string"}, "passed": {"type": "boolean"}},
    "required": ["critique", "passed"],
    "additionalProperties": False,
}
_FORMATS: dict[str, dict[str, Any]] = {
    "json_schema": {
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "strict": True, "schema": _SCHEMA},
        }
    },
    "json_object": {"response_format": {"type": "json_object"}},
    "text": {},
}


class BinaryJudge:
    def __init__(self, name: str, settings: BinaryJudgeSettings, model: ModelSettings, prompt: str, place: str) -> None:
        task = settings.instructions or instructions.BUILT_IN.get(name)
        if task is None:
            built_in = " and ".join(f"`{known}`" for known in instructions.BUILT_IN)
            raise UsageError(f"{place}: judge `{name}` needs `instructions`. Only {built_in} have built-in ones.")
        self.model_name: str | None = settings.model
        self._limit = settings.max_evidence_chars
        self._prompt = prompt if settings.show_prompt else None
        self._system = instructions.FRAME.format(instructions=task)
        self._format = _FORMATS[model.response_format]
        self.identity = {"kind": "binary", "system": self._system, "model": model.identity(), **self._format}
        self.view = {"max_evidence_chars": self._limit, "prompt": self._prompt}

    def show(self, material: Material) -> tuple[str, bool]:
        material = material.limited_to(self._limit)
        blocks = [
            *([("agent_instructions", self._prompt)] if self._prompt else []),
            *((f"{role}_turn", text) for role, text in material.conversation),
            *(("evidence", text) for text in material.documents),
            *(("tool_result", text) for text in material.tool_results),
            *(("offered_action", text) for text in material.actions),
            ("reply", material.reply),
        ]
        # The code is a hash of the content, so no content can close its own block.
        code = digest(blocks)[:12]
        parts = [f"<{tag}_{code}>\n{text}\n</{tag}_{code}>" for tag, text in blocks]
        if not material.documents and not material.tool_results:
            parts.insert(-1, instructions.NO_EVIDENCE)
        if material.cut:
            parts.insert(-1, instructions.EVIDENCE_CUT.format(limit=self._limit))
        return "\n\n".join(parts), material.cut

    async def decide(self, shown: str, model: "Model | None") -> JudgeVerdict:
        assert model is not None
        messages = [{"role": "system", "content": self._system}, {"role": "user", "content": shown}]
        try:
            completion = await model.complete({"messages": messages, **self._format}, temperature=0)
        except EndpointError as error:
            return JudgeVerdict(Status.ERROR, str(error), {"input_tokens": 0, "output_tokens": 0})
        call = {
            "raw_reply": completion.text or completion.refusal,
            "model": completion.model,
            "latency_s": completion.latency_s,
            "adaptations": sorted(model.refused_parameters),
            **(completion.usage or {}),
        }
        try:
            return JudgeVerdict(*read_binary(completion, shown), call)
        except NoVerdict as error:
            return JudgeVerdict(Status.ERROR, str(error), call)
