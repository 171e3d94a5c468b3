"""Any site that a browser has open can send requests to loopback. Only the page's own get through."""

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def own_requests_only(request: Request, call_next: RequestResponseEndpoint) -> Response:
    if why := _refusal(request):
        return PlainTextResponse(why, 403)
    response = await call_next(request)
    response.headers.update(_HEADERS)
    return response


def _refusal(request: Request) -> str | None:
    headers, host = request.headers, request.headers.get("host", "")
    # Any port, since a tunnel has its own. Another name is a site that has pointed itself at loopback.
    if host.partition(":")[0] not in (HOST, "localhost"):
        return f"The review page answers only at {HOST} and localhost."
    is_followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    is_foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and not is_followed_link
    if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        return "The review page takes no request from another origin."
    if request.method == "POST" and headers.get("content-type", "").partition(";")[0] != "application/json":
        return "A label is sent as application/json."
    return None
