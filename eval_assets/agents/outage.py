"""Telling a service that is down, which is no fault of the agent's, from a crash."""

import asyncio
import errno
import linecache
import re
import traceback
from collections.abc import Iterator
from types import FrameType

from eval_assets.llm.completion import EndpointError
from eval_assets.usercode.places import is_users

# By name, since the user's agent may use any client library and none of them is imported here.
_OUTAGE_NAMES = {
    *("ConnectionError", "TimeoutError", "gaierror", "IncompleteRead", "SSLError"),  # the standard library
    *("NetworkError", "TimeoutException", "RemoteProtocolError", "ProxyError"),  # httpx
    *("ConnectTimeout", "ReadTimeout", "ChunkedEncodingError", "MaxRetryError"),  # requests and urllib3
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
    *("APIConnectionError", "RateLimitError", "EndpointConnectionError", "ServiceUnavailable"),
    *("ConnectionFailure", "PostgresConnectionError", "CannotConnectNowError", "TooManyConnectionsError"),
}
_OUTAGE_STATUSES = {401, 402, 408, 429, *range(500, 600)}
_RESPONSE_NAMES = {"Response", "ClientResponse", "HTTPResponse"}
_NO_ROUTE = {errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH}
# A database driver raises these for a wrong query too, so its words must tell.
_DATABASE_NAMES = {"OperationalError", "InterfaceError", "DatabaseError"}
_DATABASE_IS_DOWN = re.compile(
    r"(could not|can't|cannot|unable to|failed to) (connect|translate host|resolve host)|(lost|get a|terminating"
    r"|closed the|too many) connection|connection (to server|failed|refused|reset|timeout|timed out|is (bad|lost"
    r"|closed)|already closed|has been closed)|server has gone away|SSL SYSCALL|\[08\w{3}\]|\[HYT00\]",
    re.IGNORECASE,
)


def is_outage(error: BaseException, seen: frozenset[int] = frozenset()) -> bool:
    """Whether it is one, or was raised because of one. `seen` ends a chain that leads back to itself."""
    pending = [error]
    while pending:
        if id(error := pending.pop()) in seen:
            continue
        seen |= {id(error)}
        if isinstance(error, BaseExceptionGroup):
            if all(is_outage(member, seen) for member in error.exceptions):
                return True
        elif _says_so(error):
            return True
        else:
            pending += _causes(error)
    return False


def _says_so(error: BaseException) -> bool:
    names = _names(error)
    return (
        isinstance(error, EndpointError)
        or bool(names & _OUTAGE_NAMES and not _cut_off_own_wait(error))
        or any(isinstance(status, int) and status in _OUTAGE_STATUSES for status in _statuses(error))
        or (isinstance(error, OSError) and error.errno in _NO_ROUTE)
        or ("URLError" in names and isinstance(getattr(error, "reason", None), OSError))
        or bool(names & _DATABASE_NAMES and _DATABASE_IS_DOWN.search(str(error).partition("\n")[0]))
        or ("RpcError" in names and bool(re.search("UNAVAILABLE|DEADLINE_EXCEEDED", str(error))))
    )


def _cut_off_own_wait(error: BaseException) -> bool:
    """Whether asyncio's timeout found the agent's own code asleep, and so waiting for no service."""
    if not isinstance(cancelled := error.__cause__, asyncio.CancelledError):
        return False
    codes = [frame.f_code for frame in _frames(cancelled)]
    return asyncio.sleep.__code__ in codes[1:] and is_users(codes[codes.index(asyncio.sleep.__code__) - 1].co_filename)


def _statuses(error: BaseException) -> list[object]:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # botocore's
        return [(response.get("ResponseMetadata") or {}).get("HTTPStatusCode")]
    # Code that reads a response without looking at its status fails with a KeyError, or with words of its own.
    held = [value for value in _named_where_it_failed(error) if _was_received(value)]
    # A web framework's exception has the status that the agent would send, and not one that it got.
    holders = [response, *held] if "HTTPException" in _names(error) else [error, response, *held]
    return [getattr(holder, name, None) for holder in holders for name in ("status_code", "status")]


def _named_where_it_failed(error: BaseException) -> Iterator[object]:
    """Not every variable: a response that was dealt with earlier does not excuse a later bug."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        names = re.findall(r"\w+", linecache.getline(frame.f_code.co_filename, line))
        yield from (frame.f_locals.get(name) for name in names)


def _was_received(value: object) -> bool:
    """A client's response, unlike a server's, knows where it came from."""
    return bool(_names(value) & _RESPONSE_NAMES and {"url", "getheader"} & set(dir(value)))


def _names(value: object) -> set[str]:
    return {kind.__name__ for kind in type(value).__mro__}


def _frames(error: BaseException) -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)]


def _causes(error: BaseException) -> Iterator[BaseException]:
    if cause := error.__cause__ or error.__context__:
        yield cause
    # A retry loop keeps its last error in a variable, and quotes it once the `except` block is over.
    frames = _frames(error)
    for value in list(frames[-1].f_locals.values()) if frames else ():
        if isinstance(value, BaseException) and (str(value) or type(value).__name__) in str(error):
            yield value
