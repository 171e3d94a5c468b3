"""`kind: python`: the user's function, with optional set-up and tear-down."""

from eval_assets.agents.attempt import Session
from eval_assets.suite.agent_settings import PythonAgentSettings
from eval_assets.usercode.loading import load_callable


class PythonAgent:
    def __init__(self, settings: PythonAgentSettings, place: str) -> None:
        self._answer = load_callable(settings.target, place, "input", "context")
        self._set_up = settings.setup and load_callable(settings.setup, place, "input", "context")
        self._tear_down = settings.teardown and load_callable(settings.teardown, place, "input", "context")

    async def set_up(self, session: Session) -> None:
        if self._set_up:
            state = await session.lane.call(self._set_up, session.input, session.context)
            if state is not None:
                session.context.state = state

    async def act(self, session: Session) -> object:
        return await session.lane.call(self._answer, session.input, session.context)

    async def tear_down(self, session: Session) -> None:
        if self._tear_down:
            await session.lane.call(self._tear_down, session.input, session.context)
