"""The suite in the current folder, as a peer's driver needs it."""

import json
from pathlib import Path

_settings, _cases = (json.loads(Path(name).read_text()) for name in ("suite.yaml", "cases.json"))

ENDPOINT = {"base_url": _settings["models"]["agent"]["base_url"], "api_key": "none"}
IN_FLIGHT: int = _settings["concurrency"]
CRITERIA: dict[str, str] = {name: judge["instructions"] for name, judge in _settings["judges"].items()}
INPUTS: list[str] = [case["input"] for case in _cases]
FACTS: list[str] = _cases[0]["expect"]["facts"]
