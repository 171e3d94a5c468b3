"""Telling a service that is down, which is no fault of the agent's, from a crash."""

from eval_assets.llm.completion import EndpointError

# By name, since the user's agent may use any client library and none of them is imported here.
_OUTAGE_NAMES = {
    "APIConnectionError",
    "ClientConnectionError",
    "ConnectionError",
    "ConnectTimeout",
    "EndpointConnectionError",
    "gaierror",
    "NetworkError",
    "RateLimitError",
    "ReadTimeout",
    "RemoteProtocolError",
}
_OUTAGE_STATUSES = {401, 402, 408, 429, 500, 502, 503, 504, 529}


def is_outage(error: BaseException | None) -> bool:
    if error is None:
        return False
    if isinstance(error, BaseExceptionGroup):
        return all(map(is_outage, error.exceptions))
    holders = (error, getattr(error, "response", None))
    statuses = [getattr(holder, name, None) for holder in holders for name in ("status_code", "status")]
    return (
        isinstance(error, EndpointError)
        or any(kind.__name__ in _OUTAGE_NAMES for kind in type(error).__mro__)
        or any(isinstance(status, int) and status in _OUTAGE_STATUSES for status in statuses)
        or is_outage(error.__cause__)
        or isinstance(getattr(error, "reason", None), OSError)  # urllib wraps what the socket raised
    )
