"""The IT policies, searched with BM25."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from .chat import Language

_RUN = re.compile(r"[a-z0-9]+|[\u4e00-\u9fff]+")
_STOP_WORD = re.compile(
    r"an?|the|and|or|but|if|of|to|in|on|at|by|for|from|with|as|is|are|was|be|it|its|this|that|[ist]|my|me|we|our"
    r"|your?|do|does|can|have|has|not|no|so|how|what|when|who|please"
)
_SUFFIX = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$")


class Translation(BaseModel, frozen=True):
    title: str
    text: str


class Policy(BaseModel, frozen=True):
    id: str
    zh: Translation
    en: Translation

    def in_language(self, language: Language) -> dict[str, str]:
        translation = self.zh if language == "zh" else self.en
        return {"id": self.id, "title": translation.title, "text": translation.text}


@cache
def policies() -> tuple[Policy, ...]:
    text = Path(__file__).with_name("policies.yaml").read_text(encoding="utf-8")
    return tuple(Policy.model_validate(entry) for entry in yaml.safe_load(text))


def search(query: str, limit: int = 3) -> list[tuple[Policy, float]]:
    """The best matches and their scores. A policy that shares no term with the query is never returned."""
    if not (terms := _terms(query)):
        return []
    ranked = sorted(zip(policies(), _index().get_scores(terms), strict=True), key=lambda pair: -pair[1])
    return [(policy, round(float(score), 2)) for policy, score in ranked[:limit] if score > 0]


@cache
def _index() -> Any:
    # Imported here because it loads NumPy and SciPy, which only a search needs.
    import bm25s

    # One document holds both languages, so a query may mix them. Titles count twice.
    texts = [" ".join(f"{part.title} {part.title} {part.text}" for part in (each.zh, each.en)) for each in policies()]
    index = bm25s.BM25()
    index.index([_terms(text) for text in texts], show_progress=False)
    return index


def _terms(text: str) -> list[str]:
    terms: list[str] = []
    for run in _RUN.findall(unicodedata.normalize("NFKC", text).lower()):
        if not run.isascii():
            # Chinese has no spaces, and most of its words are two characters long.
            terms.extend(run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        elif not _STOP_WORD.fullmatch(run):
            terms.append(_SUFFIX.sub("", run))
    return terms
