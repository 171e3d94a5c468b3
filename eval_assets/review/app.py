"""The server's routes. Each request reads the suite and the store afresh, so a reload shows what is new."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from eval_assets.errors import UsageError, problems_of
from eval_assets.pipeline.test_split import log_reading
from eval_assets.pipeline.workspace import Progress, Workspace, open_workspace
from eval_assets.reports.current import summary_of_store
from eval_assets.reports.html.rendering import render
from eval_assets.reports.html.report import aggregates_of, partition_of, render_report
from eval_assets.reports.links import execution_name
from eval_assets.review.addresses import Address, latest, report_choices
from eval_assets.review.guard import own_requests_only
from eval_assets.review.labelling import Answer, labelling_page, save_label
from eval_assets.review.rounds import rounds_on_offer
from eval_assets.suite.validation import validated


class _Review:
    def __init__(self, folder: Path, progress: Progress, show_test: bool) -> None:
        self._folder, self._progress, self._show_test = folder, progress, show_test
        self._read_on_test: set[str] = set()
        self._one_at_a_time = threading.Lock()

    def report(self, request: Request) -> Response:
        return HTMLResponse(self._answer(request, self._report_page))

    def labelling(self, request: Request) -> Response:
        return HTMLResponse(self._answer(request, labelling_page))

    async def save(self, request: Request) -> Response:
        try:
            body = await request.json()
        except ValueError:
            raise UsageError("The label is not JSON") from None
        answer = validated(Answer, body, lambda _: "The label")
        saved = await run_in_threadpool(self._answer, request, partial(save_label, answer=answer))
        return JSONResponse(saved)

    def _answer(self, request: Request, work: Callable[[Workspace, Address], object]) -> object:
        address = validated(Address, dict(request.query_params), lambda _: "The address")
        with self._one_at_a_time, open_workspace(self._folder, self._progress) as workspace:
            return work(workspace, address if address.version else latest(workspace.store))

    def _report_page(self, workspace: Workspace, address: Address) -> str:
        version, is_partial = address.version, address.partition.partial
        if self._show_test and address.split == "test" and version not in self._read_on_test:
            address.aggregates(workspace)  # a slip that shows nothing is no use
            log_reading(workspace, version, "view")
            self._read_on_test.add(version)
        summary = summary_of_store(
            workspace, version, address.split, address.number, partial=is_partial, show_test=self._show_test
        )
        shown = execution_name(partition_of(summary), summary["execution"]["number"])
        results = aggregates_of(workspace, summary).parent("case_results")
        first_round = next(iter(rounds_on_offer(workspace, address.changed(execution=shown), results).values()), None)
        served = {
            "choices": report_choices(workspace.store, address, shown),
            "label_url": first_round and first_round.url("/label"),
        }
        return render_report(workspace, summary, address.against, served)


def review_app(folder: Path, progress: Progress, *, show_test: bool) -> Starlette:
    review = _Review(folder, progress, show_test)
    return Starlette(
        routes=[
            Route("/", review.report),
            Route("/label", review.labelling),
            Route("/label", review.save, methods=["POST"]),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=own_requests_only)],
        exception_handlers={UsageError: _explained, OSError: _explained},
    )


def _explained(request: Request, error: Exception) -> Response:
    problems = problems_of(error)
    if request.method == "POST":
        return PlainTextResponse(" ".join(problems).rstrip("."), 400)
    return HTMLResponse(render("problem.html", problems=problems), 400)
