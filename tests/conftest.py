import os
import shutil
import signal

import pytest
from harness import ModelServer, SuiteFolder

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def suite(tmp_path):
    folder = SuiteFolder(tmp_path / "suite")
    folder.settings()
    folder.write("prompts/v1.md", "Help the customer.")
    return folder


@pytest.fixture
def chat_suite(suite, server):
    """Three cases, a chat agent and one judge, all passing."""
    suite.settings(
        models={name: {"base_url": server.url, "model": name, "retries": 0} for name in ("agent", "judge")},
        agent={"kind": "chat", "model": "agent"},
        judges={"resolved": {"kind": "binary", "model": "judge"}},
    )
    suite.cases(*({"id": name, "input": f"question {name}", "expect": {"facts": ["question"]}} for name in "abc"))
    return suite


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "the browser tests need Chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        page.set_default_timeout(60_000)
        yield page
