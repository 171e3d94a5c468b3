"""Dagster's instance on PostgreSQL. The URL holds a password, so it lives in the environment alone."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from eval_assets.errors import UsageError

_URL_VARIABLE = "EVAL_ASSETS_POSTGRES_URL"
STORAGE_SETTINGS = f"""\
storage:
  postgres:
    postgres_url: {{env: {_URL_VARIABLE}}}
"""


@contextmanager
def using_postgres(variable: str, place: str) -> Iterator[None]:
    """Hands the URL in `variable` to Dagster, here and in child processes, and explains a database that fails."""
    try:
        from dagster_postgres.utils import DagsterPostgresException
    except ImportError:
        raise UsageError(f"{place}: PostgreSQL needs an extra. In the clone: pip install '.[postgres]'") from None
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import DBAPIError

    os.environ[_URL_VARIABLE] = url = _url_in(variable, place)
    try:
        create_engine(url, poolclass=NullPool).connect().close()  # Dagster would retry a wrong password for a while
        yield
    except (DBAPIError, DagsterPostgresException) as error:
        cause = error if isinstance(error, DBAPIError) else error.__cause__
        why = str(getattr(cause, "orig", error)).strip().partition("\n")[0]
        raise UsageError(
            f"The PostgreSQL database in ${variable} cannot be used ({why}). Check that the server is up, the URL, "
            "and that its user may create tables. Finished calls are kept."
        ) from None


def _url_in(variable: str, place: str) -> str:
    """No message quotes a value: either could be the URL itself."""
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    if not re.fullmatch(r"[A-Za-z_]\w*", variable):
        raise UsageError(f"{place}: must be the name of the variable that holds the URL, such as DAGSTER_PG_URL.")
    if not (text := os.environ.get(variable, "").strip()):
        raise UsageError(f"{place}: {variable} is not set. Export it as postgresql://USER:PASSWORD@HOST/DATABASE.")
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        raise UsageError(
            f"{place}: {variable} must read postgresql://USER:PASSWORD@HOST/DATABASE. Write `@` in a password as %40."
        )
    # The driver that dagster-postgres installs, which is not SQLAlchemy's default.
    url = url.set(drivername="postgresql+psycopg2", query={"connect_timeout": "10", **url.query})
    return url.render_as_string(hide_password=False)
