"""The help centre's articles, searched with BM25."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from .ticket import Language
from .tokenizer import tokenize


class Translation(BaseModel, frozen=True):
    title: str
    text: str


class Article(BaseModel, frozen=True):
    id: str
    zh: Translation
    en: Translation

    def in_language(self, language: Language) -> dict[str, str]:
        translation = self.zh if language == "zh" else self.en
        return {"id": self.id, "title": translation.title, "text": translation.text}


@cache
def articles() -> tuple[Article, ...]:
    files = sorted(Path(__file__).with_name("articles").glob("*.yaml"))
    return tuple(
        Article.model_validate(entry) for file in files for entry in yaml.safe_load(file.read_text(encoding="utf-8"))
    )


def search(query: str, limit: int = 3) -> list[Article]:
    """The best matches first. An article that shares no term with the query is never returned."""
    tokens = tokenize(query)
    if not tokens:
        return []
    scored = zip(_index().get_scores(tokens), articles(), strict=True)
    ranked = sorted(scored, key=lambda pair: -pair[0])
    return [article for score, article in ranked[:limit] if score > 0]


@cache
def _index() -> Any:
    # Imported here because it loads NumPy and SciPy, which only a search needs.
    import bm25s

    index = bm25s.BM25()
    index.index([_terms(article) for article in articles()], show_progress=False)
    return index


def _terms(article: Article) -> list[str]:
    # One document holds both languages, so a query may mix them. Titles count twice.
    return tokenize(" ".join(f"{part.title} {part.title} {part.text}" for part in (article.zh, article.en)))
