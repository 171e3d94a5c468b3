"""Looking a model up in the suite's settings."""

import os

from eval_assets.errors import UsageError, suggest
from eval_assets.suite.folder import Suite
from eval_assets.suite.model_settings import ModelSettings


def model_settings(suite: Suite, name: str, place: str) -> ModelSettings:
    if name not in suite.settings.models:
        raise UsageError(f"{place}: `models:` has no `{name}`. {suggest(name, suite.settings.models)}")
    return suite.settings.models[name]


def require_callable(suite: Suite, name: str) -> None:
    """Asked only when a call is due, so that stored results can be read with no key."""
    settings = suite.settings.models[name]
    problems = [
        f"{suite.document.place(('models', name, key))}: model `{name}` has an empty `{key}`. "
        "Fill it in, or export the variable that it reads."
        for key in ("base_url", "model")
        if not getattr(settings, key)
    ]
    if settings.api_key_env:
        key = os.environ.get(settings.api_key_env, "").strip()
        place = suite.document.place(("models", name, "api_key_env"))
        # A key pasted in place of the variable's name must not be printed.
        variable = settings.api_key_env if len(settings.api_key_env) < 32 else "the variable that `api_key_env` names"
        if not key:
            problems.append(f"{place}: {variable} is not set. Export the key of model `{name}` in it.")
        elif not (key.isascii() and key.isprintable()):
            problems.append(f"{place}: {variable} holds a line break or a character that no key has. Paste it again.")
    if problems:
        raise UsageError(*problems)
