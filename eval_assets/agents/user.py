"""The user's side of a conversation: scripted turns, and then a model that plays the user."""

from typing import TYPE_CHECKING, Any

from eval_assets.agents.transcript import spoken_turns
from eval_assets.llm.completion import EndpointError, add_usage
from eval_assets.suite.case import Dialogue, SimulatedUser

if TYPE_CHECKING:
    from eval_assets.llm.client import Model

DONE = "[DONE]"
INSTRUCTIONS = f"""\
You play a customer who is writing to a support agent. You are never the agent.

Your goal, and all that you know: {{goal}}
Who you are: {{persona}}

Write only the customer's next message: short, and in the language of your earlier messages.
Give a detail when the agent asks for it. Invent none: if you were not told it, say that you do not know.
When your goal is met, or the agent clearly cannot meet it, write {DONE} and nothing else."""
_GREETING = {"role": "user", "content": "How can I help?"}  # some providers refuse to start with the assistant
_OTHER_SIDE = {"user": "assistant", "assistant": "user"}


class User:
    def __init__(self, dialogue: Dialogue, model: "Model | None") -> None:
        self._script, self._simulated, self._model = iter(dialogue.turns), dialogue.user, model
        self._turns_left = dialogue.user.max_turns if dialogue.user else 0
        self.usage: dict[str, int] | None = {"input_tokens": 0, "output_tokens": 0}
        """Of its model; None when the server does not say."""
        self.ended_by = "script"

    async def next_turn(self, transcript: list[Any], escalated: bool) -> str | None:
        if scripted := next(self._script, None):
            return scripted
        if self._simulated is None or self.ended_by == "user":
            return None
        if escalated or not self._turns_left:
            self.ended_by = "escalation" if escalated else "max_turns"
            return None
        self._turns_left -= 1
        text = await self._ask(self._simulated, transcript)
        if DONE in text:
            self.ended_by = "user"
        # Words beside the mark are still said: "Yes, go ahead. [DONE]" must reach the agent.
        said = text.replace(DONE, "").strip()
        return said if DONE not in text or any(map(str.isalnum, said)) else None

    async def _ask(self, simulated: SimulatedUser, transcript: list[Any]) -> str:
        assert self._model is not None
        system = INSTRUCTIONS.format(goal=simulated.goal, persona=simulated.persona or "an ordinary customer")
        turns = [{"role": _OTHER_SIDE[role], "content": text} for role, text in spoken_turns(transcript)]
        if not turns or turns[-1]["role"] != "user":
            turns.append({"role": "user", "content": "(no reply)"})
        opening = [_GREETING] if turns[0]["role"] != "user" else []
        completion = await self._model.complete({"messages": [{"role": "system", "content": system}, *opening, *turns]})
        self.usage = add_usage(self.usage, completion.usage)
        if not completion.spoken.strip():
            raise EndpointError(completion.refusal or f"it said nothing (finish_reason: {completion.finish_reason})")
        return completion.spoken
