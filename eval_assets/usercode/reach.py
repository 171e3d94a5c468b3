"""Where the user's code connects to, and which of those places are models."""

import os
import re
import socket
import threading
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

NATIVE_CLIENTS = dict.fromkeys(
    ("psycopg", "psycopg2", "MySQLdb", "_mysql_connector", "mariadb", "pyodbc", "pymssql", "cx_Oracle", "oracledb"),
    "a database server",
) | dict.fromkeys(("grpc", "pycurl", "curl_cffi", "primp", "zmq", "confluent_kafka", "pylibmc"), "a server")
"""They connect from C, where Python sees nothing. So using one counts as connecting."""

_PROVIDERS = re.compile(
    r"((\w+\.)?api\.(openai|anthropic|deepseek|groq|cohere|perplexity|mistral|x|z|together|fireworks|cerebras|voyageai"
    r"|moonshot|minimaxi?|siliconflow|stepfun|baichuan-ai|lingyiwanwu|deepinfra|sambanova|novita)\.(com|ai|cn|io|xyz)"
    r"|openrouter\.ai|open\.bigmodel\.cn|dashscope(-\w+)?\.aliyuncs\.com|ark\.[\w-]+\.volces\.com|qianfan\.baidubce\.com"
    r"|api\.hunyuan\.cloud\.tencent\.com|spark-api-open\.xf-yun\.com|router\.huggingface\.co|[\w-]+\.openai\.azure\.com"
    r"|(generativelanguage|([\w-]+-)?aiplatform)\.googleapis\.com|bedrock-runtime\.[\w-]+\.amazonaws\.com"
    r"|openaipublic\.blob\.core\.windows\.net):443"  # tiktoken's vocabularies
)
_REQUEST_LINE = re.compile(rb"[A-Z]+ (\S+) HTTP/1")


def is_a_model(place: str, base_urls: Iterable[str]) -> bool:
    return bool(_PROVIDERS.fullmatch(place)) or place in map(_place_of, base_urls)


def _place(host: str | bytes, port: object) -> str:
    name = os.fsdecode(host).lower()
    return f"{'localhost' if name in ('127.0.0.1', '::1', '0.0.0.0') else name}:{port}"


def _place_of(url: str) -> str:
    parts = urlsplit(url if "://" in url else f"//{url}")
    return _place(parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))


def _proxies() -> set[str]:
    urls = (os.environ.get(case(f"{kind}_proxy")) for kind in ("http", "https", "all") for case in (str, str.upper))
    return {_place_of(url) for url in urls if url and re.fullmatch(r"(http://)?([^/]*@)?[\w.-]+(:\d{1,5})?/?", url)}


class Network:
    """Turns what sockets are asked to do into `host:port`."""

    def __init__(self, reached: Callable[[str], None]) -> None:
        self._reached, self._asked = reached, threading.local()
        self._names: dict[str, str] = {}
        self._proxied: WeakSet[socket.socket] = WeakSet()

    def looking_up(self, host: str | bytes | None, port: object = None, *_: object) -> None:
        """A name that does not resolve was reached for all the same."""
        self._asked.host = host
        if host and port and (place := _place(host, port)) not in _proxies():
            self._reached(place)

    def looked_up(self, found: list[Any]) -> None:
        if host := vars(self._asked).pop("host", None):
            self._names |= {entry[4][0]: host for entry in found}

    def connecting(self, connection: socket.socket, address: Any) -> None:
        if connection.type == socket.SOCK_DGRAM:  # logs and metrics, which give no answer
            return
        if not isinstance(address, tuple):
            self._reached("a local socket")
        elif (place := _place(self._names.get(address[0]) or address[0], address[1])) in _proxies():
            self._proxied.add(connection)
        else:
            self._reached(place)

    def sending(self, connection: socket.socket, data: bytes, *_: object) -> None:
        """A proxy is told in plain text where the request goes."""
        if connection in self._proxied and (line := _REQUEST_LINE.match(data)):
            self._reached(_place_of(line[1].decode(errors="replace")))
