"""Pydantic models that refuse unknown keys, and their errors in plain words with a file and line."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from eval_assets.errors import UsageError, suggest
from eval_assets.suite.yaml_document import KeyPath

Locate = Callable[[KeyPath], str]
Model = TypeVar("Model", bound=BaseModel)


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


def _listed(value: object) -> object:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. Write something, or remove it")
    return text.strip()


OneOrMore = BeforeValidator(_listed)
MayBeEmpty = BeforeValidator(lambda value: {} if value is None else value)
Word = Annotated[str, AfterValidator(_filled)]
Words = Annotated[list[Word], OneOrMore]


def validated(model: type[Model], value: object, locate: Locate) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problems = [_explain(detail, model, value) for detail in error.errors()]
        raise UsageError(*(f"{locate(path)}: {text}" for path, text in problems)) from None


def _explain(detail: ErrorDetails, model: type[BaseModel], value: object) -> tuple[KeyPath, str]:
    path = _path_in(value, detail["loc"])
    where = f"`{'.'.join(map(str, path))}`" if path else "this entry"
    context = detail.get("ctx", {})
    match detail["type"]:
        case "extra_forbidden":
            key = str(detail["loc"][-1])
            return path, f"unknown key `{key}`. {suggest(key, _keys_at(model, detail['loc'][:-1]))}"
        case "missing":
            return path, f"{where} needs `{detail['loc'][-1]}`. Add it."
        case "union_tag_not_found":
            return path, f"{where} needs `kind`. Add it."
        case "union_tag_invalid":
            kinds = context["expected_tags"].replace("'", "").split(", ")
            return (*path, "kind"), f"unknown kind `{context['tag']}`. {suggest(context['tag'], kinds)}"
        case "value_error":
            return path, f"{where} {context['error']}."
        case "model_type" | "dict_type" | "model_attributes_type":
            return path, f"{where} must be a mapping of keys to values, not {detail['input']!r:.60}."
        case _:
            return path, f"{where} {detail['msg'].removeprefix('Input ')}, not {detail['input']!r:.60}."


def _path_in(value: Any, location: KeyPath) -> KeyPath:
    """The steps of an error's location that the user wrote: pydantic adds union tags and list positions."""
    path: list[str | int] = []
    for step in location:
        children = dict(enumerate(value)) if isinstance(value, list) else value
        if isinstance(children, dict) and step in children:
            value = children[step]
            path.append(step)
    return tuple(path)


def _keys_at(model: type[BaseModel], location: KeyPath) -> list[str]:
    root = model.model_json_schema()

    def resolved(schema: dict[str, Any]) -> dict[str, Any]:
        if "anyOf" in schema:
            return resolved(schema["anyOf"][0])
        return root["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    schema = root
    for step in location:
        if "discriminator" in schema:
            schema = resolved({"$ref": schema["discriminator"]["mapping"][step]})
        else:
            named = schema.get("properties", {}).get(step)
            schema = resolved(named or schema.get("items") or schema["additionalProperties"])
    return list(schema["properties"])
