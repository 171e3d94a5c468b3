"""Tables under an `s3://` URL, which several machines may write at once.

S3 has no locks and cannot append. So a table's number is claimed with a conditional put of an empty object, and the
ledger is one empty object for each table. Both lie in folders that start with `_`, which Arrow and Spark skip.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from eval_assets.errors import UsageError, describe
from eval_assets.fingerprint import stream_digest
from eval_assets.store.shelf import TABLE_PATTERN, next_number, table_name

_URL = re.compile(r"s3://([A-Za-z0-9][\w.-]*)((?:/[^/?#]+)*)/*", re.ASCII)
_NUMBERS, _LEDGER = "_numbers/", "_ledger/"
_SMALL_BYTES, _SMALL_TABLES_KEPT = 1 << 20, 64
_CLIENT = {"connect_timeout": 5, "read_timeout": 10, "retries": {"mode": "standard", "total_max_attempts": 3}}
_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
_CHECK_KEY = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that the key may list, get, put and delete there."
_CHECK_SERVER = "Check that the server is up, and AWS_ENDPOINT_URL and AWS_DEFAULT_REGION."


class S3Shelf:
    def __init__(self, url: str) -> None:
        if not (match := _URL.fullmatch(url)):  # not quoted, since it may hold a key
            raise UsageError(
                "suite.yaml: `store` must be a URL such as s3://bucket/evals, with the key and the endpoint in the "
                "AWS_* variables. Leave it out to keep the tables in .eval-assets/store."
            )
        try:
            from s3fs import S3FileSystem  # type: ignore[import-untyped]
        except ImportError:
            raise UsageError("suite.yaml: a `store` on S3 needs an extra. In the clone: pip install '.[s3]'") from None
        self._url, self._bucket, self._prefix = url.rstrip("/"), match[1], f"{match[2]}/"[1:]
        self._files = S3FileSystem(default_block_size=8 << 20, use_listings_cache=False, config_kwargs=_CLIENT)
        self._files.retries = 1  # botocore already retries, and the two counts would multiply
        # Tables never change, and one command opens the same few again and again.
        self._bytes_if_small = lru_cache(_SMALL_TABLES_KEPT)(self._fetch_if_small)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, S3Shelf) and other._url == self._url

    def __hash__(self) -> int:
        return hash(self._url)

    def path(self, name: str) -> str:
        return f"{self._url}/{name}"

    def names(self, folder: str) -> list[str]:
        return _tables_among(self._list(f"{folder}/", Delimiter="/"))

    def all_names(self) -> list[str]:
        assets = [name for name in self.subfolders("") if not name.startswith("_")]
        return _tables_among(name for asset in assets for name in self._list(f"{asset}/"))

    def subfolders(self, folder: str) -> list[str]:
        listed = self._list(folder and f"{folder}/", Delimiter="/")
        return [name.split("/")[-2] for name in listed if name.endswith("/")]

    def size(self, name: str) -> int:
        with self._faults():
            return int(self._files.size(self.path(name)))

    def digest(self, name: str) -> str:
        with self.source(name) as file:
            return stream_digest(file)

    @contextmanager
    def source(self, name: str) -> Iterator[Any]:
        with self._faults():
            data = self._bytes_if_small(name)
            with self._files.open(self.path(name)) if data is None else pa.BufferReader(data) as file:
                yield file

    def add(self, folder: str, file: Path, content_digest: str) -> str:
        number = next(n for n in count(next_number(self.names(folder))) if self._claim(f"{_NUMBERS}{folder}/{n:06}"))
        name = table_name(folder, number, content_digest)
        with self._faults():
            self._call("put_object", name, Body=file.read_bytes())
            self._call("put_object", _LEDGER + name, Body=b"")
        return name

    def remove(self, names: Iterable[str]) -> None:
        with self._faults():
            for name in names:
                self._call("delete_object", _LEDGER + name)
                self._call("delete_object", name)

    def expected_names(self) -> set[str]:
        return {name.removeprefix(_LEDGER) for name in _tables_among(self._list(_LEDGER))}

    def _claim(self, name: str) -> bool:
        with self._faults():
            try:
                self._call("put_object", name, Body=b"", IfNoneMatch="*")
            except OSError as error:
                if _refusal(error).get("Code") in _TAKEN:
                    return False
                raise
        return True

    def _fetch_if_small(self, name: str) -> bytes | None:
        return bytes(self._files.cat_file(self.path(name))) if self.size(name) <= _SMALL_BYTES else None

    def _call(self, method: str, name: str, **arguments: Any) -> None:
        self._files.call_s3(method, Bucket=self._bucket, Key=self._prefix + name, **arguments)

    def _list(self, prefix: str, **arguments: str) -> Iterator[str]:
        """Not s3fs's own listings, which take a missing bucket for an empty folder."""
        while True:
            with self._faults():
                page = self._files.call_s3(
                    "list_objects_v2", Bucket=self._bucket, Prefix=self._prefix + prefix, **arguments
                )
            for group, field in (("Contents", "Key"), ("CommonPrefixes", "Prefix")):
                yield from (entry[field].removeprefix(self._prefix) for entry in page.get(group, ()))
            if not page.get("IsTruncated"):
                return
            arguments["ContinuationToken"] = page["NextContinuationToken"]

    @contextmanager
    def _faults(self) -> Iterator[None]:
        """A server that fails must never be taken for a damaged table, whose remedy is to drop it."""
        from aiohttp import ClientError
        from botocore import exceptions  # type: ignore[import-untyped]

        try:
            yield
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
            raise self._fault("no AWS credentials were found", _CHECK_KEY) from None
        except (exceptions.BotoCoreError, ClientError, TimeoutError, ConnectionError) as error:
            raise self._fault(describe(error), _CHECK_SERVER) from None
        except OSError as error:
            code = (refusal := _refusal(error)).get("Code")
            if code in (None, "NoSuchKey", "404"):
                raise
            if code == "NoSuchBucket":
                raise self._fault(f"there is no bucket `{self._bucket}`", "Create it, or mend `store`.") from None
            remedy = _CHECK_KEY if isinstance(error, PermissionError) else _CHECK_SERVER
            raise self._fault(f"{code}: {refusal.get('Message', '')}", remedy) from None
        except ValueError as error:
            if str(error).startswith("Invalid endpoint"):
                raise self._fault("the endpoint is not a URL", "Write AWS_ENDPOINT_URL as https://HOST.") from None
            raise

    def _fault(self, cause: str, remedy: str) -> UsageError:
        return UsageError(f"The store at {self._url} cannot be used ({cause}). {remedy} Finished calls are kept.")


def _refusal(error: OSError) -> dict[str, str]:
    """The server's own answer, which s3fs keeps as the cause."""
    return dict(getattr(error.__cause__, "response", {}).get("Error", {}))


def _tables_among(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if fnmatchcase(name.rpartition("/")[2], TABLE_PATTERN))
