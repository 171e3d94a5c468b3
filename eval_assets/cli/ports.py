"""The port of a local server."""

import socket

from eval_assets.errors import UsageError


def listen_on(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise UsageError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None
