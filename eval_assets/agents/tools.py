"""The user's Python functions as a model's tools."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from eval_assets.agents.attempt import AgentFault
from eval_assets.errors import UsageError, describe, suggest
from eval_assets.suite.validation import validated
from eval_assets.usercode.lane import Lane

# Keyed by code and signature, since a context manager makes new closures or bound methods for each attempt.
_signatures: dict[object, tuple[type[BaseModel], dict[str, Any]]] = {}


@dataclass(frozen=True)
class _Tool:
    function: Callable[..., Any]
    arguments: type[BaseModel]
    schema: dict[str, Any]


class Toolbox:
    def __init__(self, functions: Any) -> None:
        if callable(functions):
            functions = [functions]
        if isinstance(functions, list | tuple):
            functions = _by_name(functions)
        if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
            raise AgentFault("`tools` must be a list of functions, or a context manager that yields one")
        self._tools = {name: _describe(name, function) for name, function in functions.items()}
        self.schemas = [tool.schema for tool in self._tools.values()]

    async def call(self, name: str, arguments: object, lane: Lane) -> Any:
        """Raises whatever the model should be told went wrong."""
        if name not in self._tools:
            raise UsageError(f"there is no tool `{name}`. {suggest(name, self._tools)}")
        if not isinstance(arguments, dict):
            raise UsageError("the arguments are not a whole JSON object.")
        tool = self._tools[name]
        checked = validated(tool.arguments, arguments, lambda _: name)
        fields = tool.arguments.model_fields
        given = {str(fields[key].alias): getattr(checked, key) for key in checked.model_fields_set}
        return await lane.call(tool.function, **given)


def _by_name(functions: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for function in functions:
        name = getattr(_without_partial(function), "__name__", repr(function))
        if named.setdefault(name, function) != function:
            raise AgentFault(f"two tools are called `{name}`. Give them as a dict of names to functions")
    return named


def _without_partial(function: Any) -> Any:
    return getattr(function, "func", function)


def _describe(name: str, function: Callable[..., Any]) -> _Tool:
    key = (getattr(inspect.unwrap(function), "__code__", function), str(inspect.signature(function)))
    if key not in _signatures:
        if len(_signatures) > 1000:  # defaults that differ for each attempt
            _signatures.clear()
        try:
            arguments = _arguments_model(name, function)
            schema = arguments.model_json_schema()
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            cause = describe(error).splitlines()[0]
            raise AgentFault(f"tool `{name}` needs parameters that JSON can express ({cause})") from None
        for described in (schema, *schema["properties"].values()):
            described.pop("title", None)
        _signatures[key] = arguments, schema
    arguments, schema = _signatures[key]
    description = inspect.getdoc(_without_partial(function)) or ""
    described = {"name": name, "description": description, "parameters": schema}
    return _Tool(function, arguments, {"type": "function", "function": described})


def _arguments_model(name: str, function: Callable[..., Any]) -> type[BaseModel]:
    bound = getattr(function, "keywords", {})
    # Aliases, because a parameter may be called `schema`, `copy` or anything else that a model has.
    fields: dict[str, Any] = {
        f"argument_{index}": (
            Any if parameter.annotation is parameter.empty else parameter.annotation,
            Field(... if parameter.default is parameter.empty else parameter.default, alias=parameter.name),
        )
        for index, parameter in enumerate(inspect.signature(function, eval_str=True).parameters.values())
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) and parameter.name not in bound
    }
    return create_model(name, __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)
