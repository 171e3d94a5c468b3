"""`view`."""

import signal
from contextlib import suppress
from pathlib import Path

import uvicorn

from eval_assets.cli.output import Output
from eval_assets.cli.ports import listen_on
from eval_assets.review.app import review_app
from eval_assets.review.guard import HOST
from eval_assets.suite.folder import Suite


def serve_review(output: Output, suite: Path, port: int, show_test: bool) -> None:
    app = review_app(Suite(suite).folder, output, show_test=show_test)
    listener = listen_on(HOST, port)
    url = f"http://{HOST}:{listener.getsockname()[1]}"
    with listener, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # here Ctrl-C is the usual end, and no interruption
        output.line(f"The review page is at {url}. Stop it with Ctrl-C.")
        output.result({"url": url})
        output.stdout.flush()
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off")).run([listener])
