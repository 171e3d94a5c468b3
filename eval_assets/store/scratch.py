"""Files that a table is written to before it has a name.

Each has a lock that its writer holds, so a file whose lock is free was left by a killed process.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from eval_assets.store.home import Home
from eval_assets.store.locks import if_free

# Inside the store, so that the rename stays on one file system wherever the store is mounted.
_FOLDER = "store/.scratch"


@contextmanager
def scratch_table(home: Home) -> Iterator[Path]:
    home.folder("store")
    for slot in count():
        path = home.folder(_FOLDER) / f"scratch-{slot}.tmp"
        with if_free(home, path.stem) as is_ours:
            if is_ours:
                try:
                    yield path
                finally:
                    path.unlink(missing_ok=True)
                return


def remove_abandoned(home: Home) -> None:
    for path in (home.path / _FOLDER).glob("scratch-*.tmp"):
        with if_free(home, path.stem) as is_abandoned:
            if is_abandoned:
                path.unlink(missing_ok=True)
