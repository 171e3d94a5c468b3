"""What an `http` or `command` agent is sent, and how its answer is read."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from eval_assets.agents.attempt import AgentFault, Session
from eval_assets.agents.lost_keys import lacks_key
from eval_assets.agents.messages import result_from_messages
from eval_assets.agents.result import CALLS_INCOMPLETE, UNKNOWN, AgentResult
from eval_assets.errors import Problems, UsageError, suggest
from eval_assets.files.half_characters import json_value
from eval_assets.llm.completion import EndpointError, content_text
from eval_assets.suite.agent_settings import OutsideAgentSettings
from eval_assets.suite.case import as_text
from eval_assets.suite.validation import validated

_SENT_BY_DEFAULT = ("input", "prompt", "version", "case_id", "trial", "conversation_id", "turn")
_SENDABLE = (*_SENT_BY_DEFAULT, "message", "messages")
_FIRST_NAME = re.compile(r"\s*([A-Za-z_]\w*)\b(?!\s*\()")
_OPENS_OBJECT = re.compile(r"""\A\{\s*["']|^\{.*["']reply["']\s*:""", re.MULTILINE | re.DOTALL)
_INTO_INPUT = re.compile(r"input(\.\w+)+")
_CHECKED_FIELDS = ("tool_calls", "evidence", "outcome", "category")
_EXCERPT = 300

Expression = Callable[[Any], Any]


class Wire:
    def __init__(self, settings: OutsideAgentSettings, place: str) -> None:
        self._place, self._params, self._problems = place, settings.params, Problems()
        self._request = self._template(settings.request or {name: name for name in _SENT_BY_DEFAULT}, "request")
        self._response = {name: self._compiled(text, f"response.{name}") for name, text in settings.response.items()}
        self._problems += [
            f"{place}: `response`: a result has no `{name}`. {suggest(name, AgentResult.model_fields)}"
            for name in sorted(settings.response.keys() - AgentResult.model_fields.keys())
        ]
        if settings.response and not settings.response.keys() & {"reply", "messages"}:
            self._problems.append(f"{place}: `response` needs `reply` or `messages`. Say where the answer holds one.")
        self._problems.raise_any()
        self._trees = {name: jmespath.compile(text).parsed for name, text in settings.response.items()}

    def request(self, session: Session) -> dict[str, Any]:
        context = session.context
        asked = [message for message in context.messages if message["role"] == "user"]
        offered = {name: getattr(context, name) for name in _SENDABLE if name not in ("input", "message")}
        offered |= {"input": session.input, "message": content_text(asked[-1].get("content")) if asked else ""}
        try:
            return _merged(self._params, dict(self._request(offered)))
        except JMESPathError as error:
            raise EndpointError(f"`agent.request` does not fit this case: {error}") from None

    def result(self, text: str) -> AgentResult:
        if not (text := text.strip()):
            raise AgentFault("the answer is empty")
        try:
            fields = self._fields(text)
            if fields.get("reply") is None and fields.get("messages"):
                given = {name: value for name, value in fields.items() if value is not None}
                result = result_from_messages(given.pop("messages"), **given)
            else:
                result = validated(AgentResult, fields, lambda _: "the agent's result")
        except (UsageError, JMESPathError) as error:
            cause = " ".join(str(error).split())
            raise AgentFault(f"{cause} `agent.response` maps an answer to a result. It was: {excerpt(text)}") from None
        unknown = [name for name in _CHECKED_FIELDS if name in self._response and fields[name] is None]
        marks = {UNKNOWN.format(name): True for name in unknown}
        if "tool_calls" in unknown:  # the transcript was not meant to hold them
            marks[CALLS_INCOMPLETE] = True
        return result.model_copy(update={"metadata": result.metadata | marks})

    def _fields(self, text: str) -> dict[str, Any]:
        try:
            value = json_value(text)
        except ValueError:
            # Scored as a reply, a result with a log line beside it would lose its tool calls without a word.
            if self._response or _OPENS_OBJECT.search(text):
                raise UsageError("the answer is not one JSON value. Send logs to standard error.") from None
            return {"reply": text}
        if self._response:
            return {name: self._field(name, value) for name in self._response}
        if value is None or isinstance(value, list):
            raise UsageError("the answer is neither a result object nor text.")
        return value if isinstance(value, dict) else {"reply": value if isinstance(value, str) else text}

    def _field(self, name: str, answer: Any) -> Any:
        found = self._response[name](answer)
        return None if found == [] and lacks_key(self._trees[name], answer) else found

    def _template(self, template: Any, key: str) -> Expression:
        if isinstance(template, dict):
            parts = {name: self._template(part, f"{key}.{name}") for name, part in template.items()}
            return lambda offered: {name: part(offered) for name, part in parts.items()}
        if isinstance(template, list):
            items = [self._template(item, f"{key}.{index}") for index, item in enumerate(template)]
            return lambda offered: [item(offered) for item in items]
        if template is None:
            return lambda _: None
        template = as_text(template)  # under a key such as `params`, YAML gives numbers and booleans
        # JMESPath makes null of a name that it does not know, and the agent would be asked nothing.
        if (first := _FIRST_NAME.match(template)) and first[1] not in _SENDABLE:
            self._problems.append(
                f"{self._place}: `{key}`: there is no `{first[1]}` to send. {suggest(first[1], _SENDABLE)} "
                "A fixed value goes under `params`, or in single quotes within the text."
            )
            return lambda _: None
        expression = self._compiled(template, key)
        return partial(_required, expression, template) if _INTO_INPUT.fullmatch(template) else expression

    def _compiled(self, text: str, key: str) -> Expression:
        try:
            return jmespath.compile(text).search
        except JMESPathError:
            self._problems.append(
                f"{self._place}: `{key}` must be a JMESPath expression, such as a.b[0], not {text!r}."
            )
            return lambda _: None


def _required(expression: Expression, text: str, offered: Any) -> Any:
    if (value := expression(offered)) is None:
        raise EndpointError(
            f"`agent.request` asks for `{text}`, which this case lacks. If it may, write `{text} || ''`"
        )
    return value


def _merged(fixed: dict[str, Any], mapped: dict[str, Any]) -> dict[str, Any]:
    both = {
        key for key in fixed.keys() & mapped.keys() if isinstance(fixed[key], dict) and isinstance(mapped[key], dict)
    }
    return fixed | mapped | {key: _merged(fixed[key], mapped[key]) for key in both}


def excerpt(text: str) -> str:
    return " ".join(text.split())[:_EXCERPT] or "(empty)"
