"""Templates, with their styles and scripts inlined under a policy that lets nothing else load or run."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from eval_assets.reports import layout
from eval_assets.text.literal import literal


def render(template: str, *, scripts: tuple[str, ...] = (), data: object = None, **values: Any) -> str:
    """`data` is for the scripts. Only a page that has `served` in its values may call its own server."""
    style, script = _source("page.css"), "\n".join(map(_source, ("elements.js", *scripts)))
    own_server = "'self'" if values.get("served") else "'none'"
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        f"connect-src {own_server}; form-action {own_server}; base-uri 'none'"
    )
    # With no `<`, nothing in the data can end its element.
    inlined = {"style": style, "script": script, "data": to_json(data).decode().replace("<", "\\u003c")}
    markup = {name: Markup(text) for name, text in inlined.items()}
    return _environment().get_template(template).render(values, policy=policy, **markup)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "files"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: literal(value) if type(value) is str else value,
    )
    filters = (layout.percent, layout.interval, layout.points, layout.to_the_minute)
    environment.filters |= {show.__name__: show for show in filters}
    return environment


def _source(name: str) -> str:
    return (files(__package__) / "files" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
