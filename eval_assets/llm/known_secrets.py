"""Which values of the environment and of the settings are secrets."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from eval_assets.llm.dotenv_files import dotenv_variables
from eval_assets.suite.agent_settings import AgentSettings, HttpAgentSettings
from eval_assets.suite.model_settings import ModelSettings

_SECRET_NAME = re.compile(
    r"(KEYS?|TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|COOKIE|_(PWD|PAT|AUTH|AUTHORIZATION))(_?\d+)?$"
    r"|(API|ACCESS|SECRET|PRIVATE)_?KEY_|(TOKEN|SECRET|PASSWORD|KEY)_(PROD|STAGING|TEST|DEV)",
    re.IGNORECASE,
)
# PASSWORD_RESET_URL is what a support agent is there to tell people.
_DOUBTFUL_NAME = re.compile("SECRET|PASSWORD", re.IGNORECASE)
_WITHIN_A_VALUE = re.compile(
    r"://[^/:@\s]*:(?!\d+/)([^@\s]+(?:@[^@/?\s]*)*)@|(?:password|pwd|key|token|secret|sig)=([^\s&;]+)", re.IGNORECASE
)
_A_WORD_OR_TWO = re.compile(r"(?!sk-|.+secret|secret.)(?:(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12}|[一-鿿]+)(?:[-_ ]|$)){1,2}")
_A_NUMBER = re.compile(r"[\d.,:/-]{1,11}")
SHORTEST = 8


def is_everyday(value: str) -> bool:
    """A placeholder such as `anything`, or a SORT_KEY such as `created_at`, could stand in any reply."""
    if len(value) < SHORTEST or _A_NUMBER.fullmatch(value):
        return True
    return bool(_A_WORD_OR_TWO.fullmatch(value))


def named_secrets(
    models: Iterable[ModelSettings], agent: AgentSettings | None, folder: Path
) -> Iterator[tuple[str, str]]:
    """Each with a name that says where it comes from, and nothing of its value."""
    models = list(models)
    keys = {model.api_key_env for model in models}
    for name, variable, value in _variables(folder):
        if variable in keys or _SECRET_NAME.search(variable):
            yield name, value
            yield from ((f"{name} part {n}", part) for n, part in enumerate(re.split("[,;]", value)) if part != value)
        yield from _within(name, value)
    for model in models:
        yield from _within(f"the URL of {model.model}", model.base_url)
    if isinstance(agent, HttpAgentSettings):
        yield from ((f"the agent's credential {n}", value) for n, value in enumerate(agent.sent_values(secret=True)))


def _variables(folder: Path) -> list[tuple[str, str, str]]:
    """A file's variable also goes by its bare name, so that it is found whether or not the file has been loaded."""
    in_files, bare = list(dotenv_variables(folder)), dict(os.environ)
    for _, variable, value in in_files:
        bare.setdefault(variable, value)
    with_file = [(f"{variable} in {file}", variable, value) for file, variable, value in in_files]
    return [(variable, variable, value) for variable, value in bare.items()] + with_file


def _within(name: str, value: str) -> Iterator[tuple[str, str]]:
    """The password or key in a URL or a connection string."""
    for number, match in enumerate(_WITHIN_A_VALUE.finditer(value)):
        yield f"{name} password {number}", match[1] or match[2]
        yield f"{name} password {number} decoded", unquote(match[1] or match[2])


def doubtful_secrets(models: Iterable[ModelSettings], agent: AgentSettings | None) -> Iterator[str]:
    """Values that may be secret or not. An error message can do without them."""
    yield from (value for name, value in os.environ.items() if _DOUBTFUL_NAME.search(name))
    for model in models:
        yield from (value for _, value in parse_qsl(urlsplit(model.base_url).query))
    if isinstance(agent, HttpAgentSettings):
        yield from agent.sent_values(secret=False)


def without_keys(text: str) -> str:
    """For fingerprints, in which a new key is no change. The keys of paid calls rest on this, so it must not change."""
    values = {v.strip() for name, v in os.environ.items() if re.search("KEY$|TOKEN$|SECRET|PASS(WORD|WD)?$", name)}
    for value in sorted((value for value in values if len(value) >= 8), key=len, reverse=True):
        text = text.replace(value, "[secret]")
    return text
