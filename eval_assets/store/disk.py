"""Telling a full disk from the many errors that it surfaces as."""

import errno
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from eval_assets.errors import UsageError
from eval_assets.store.home import Home

# Closing files on the way out frees a little, so a disk that was full is seldom found with nothing free.
_NEARLY_FULL_BYTES = 16 << 20


@contextmanager
def naming_a_full_disk(home: Home) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not any(_is_for_want_of_space(cause, home) for cause in _causes(error)):
            raise
        raise UsageError(
            f"The disk is full: {home.path} cannot be written. Free some space and run the same command again. "
            "The store is whole, and the calls in the journal are not repeated."
        ) from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _is_for_want_of_space(error: BaseException, home: Home) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # SQLite says "disk I/O error" or "unable to open" when it is a new file that finds no room.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code == sqlite3.SQLITE_FULL or (
        code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        and shutil.disk_usage(home.path).free < _NEARLY_FULL_BYTES
    )
