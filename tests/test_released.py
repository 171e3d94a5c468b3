"""What a release stored still opens, and none of its calls is paid for again. See released/make_fixture.py."""

import json
import shutil
from pathlib import Path

import pytest
from harness import SuiteFolder
from in_process import evaluated

from eval_assets.pipeline import input_names

RELEASED = Path(__file__).with_name("released")
PRINTED = json.loads((RELEASED / "format-1.json").read_text(encoding="utf-8"))
# Sentences, and what describes the command and not the stored result.
NOT_NUMBERS = ("format_version", "notes", "stale", "why", "calls", "reused")


@pytest.fixture
def released(tmp_path, server):
    """Any request for the suite's models reaches `server`, as its proxy."""
    shutil.unpack_archive(RELEASED / "format-1.zip", tmp_path / "released")
    folder = SuiteFolder(tmp_path / "released")
    folder.env = {"http_proxy": server.url.removesuffix("/v1"), "no_proxy": ""}
    return folder


def assert_holds(now, then, place=""):
    """A later release may add keys."""
    if isinstance(then, dict):
        for key in then.keys() - set(NOT_NUMBERS):
            assert_holds(now[key], then[key], f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other, place)
    else:
        assert now == then, place


def test_every_past_number_reads_as_it_was_printed(released, server):
    for command, printed in PRINTED.items():
        if not command.startswith(("compare", "calibrate")):
            assert_holds(released.cli(*command.split(), "--json", env=released.env).json, printed, command)
    page = released.cli("report", "v2", "--format", "html", env=released.env).out
    assert PRINTED["compare v2"]["why"] in page
    assert "-25.0" in page
    assert server.requests == []


def test_no_call_of_a_chat_agent_or_a_judge_is_made_again(released, server):
    for version in ("v1", "v2", "v3"):
        report = released.cli("run", version, "--json", env=released.env).json
        then = PRINTED[f"report {version} --format json"]
        assert_holds(report, {key: then[key] for key in ("all_pass", "checks", "crashes", "results", "cost")})
    calibration = released.json("calibrate", "v1", env=released.env)
    assert_holds(calibration["judges"], PRINTED["calibrate v1"]["judges"])
    assert released.run("--split", "test", "--reason", "again", env=released.env)["test_split_uses"] == 2
    assert released.json("audit")["whole"]
    assert server.requests == []


def test_the_released_pin_still_gates(released, server):
    report = released.json("compare", "v2", code=1, env=released.env)
    assert_holds(report, {key: PRINTED["compare v2"][key] for key in ("lost", "regressed_scenarios", "delta")})
    assert server.requests == []


def test_the_keys_of_format_1_hold_whatever_status_calls_things(released, monkeypatch):
    monkeypatch.setattr(input_names, "_LABELS", dict.fromkeys(input_names.AgentInput, "reworded"))
    tables = evaluated(released).tables
    assert next(tables["agent_runs"].rows())["key"] == "983da592177745b80700737ec1bd1dc3"
    assert next(tables["judge_verdicts"].rows())["key"] == "60689b0b0404fc1eb20f6df1d8e9e56b"
