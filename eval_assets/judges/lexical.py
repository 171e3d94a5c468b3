"""`kind: lexical`, a keyless groundedness heuristic: are a reply's numbers and words in its sources?

It reads no meaning. docs/lexical-judge.md gives its measured agreement with human labels.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from eval_assets.judges.judge import Ask, JudgeVerdict
from eval_assets.judges.material import Material
from eval_assets.judges.question import Question
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import LexicalJudgeSettings
from eval_assets.text.claims import claims
from eval_assets.text.folding import LETTERS, fold
from eval_assets.text.numbers import split_numbers
from eval_assets.text.numerals import scaled, sure_digits
from eval_assets.text.traditional import simplified

DEFAULT_THRESHOLD: float = 0.6  # Chosen by benchmarks/lexical_agreement.py.

_MIN_WORDS = 3  # A share of fewer content words than this says nothing.
_MAX_QUOTED = 160
_WORD = re.compile(rf"[{LETTERS}]{{3,}}")
_SUFFIX = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|ly|(?<!s)s|e|y)$")
_STOP_WORD = re.compile(
    "about|after|all|also|and|any|are|because|been|before|being|both|but|can|could|did|does|each|for|from|had|has"
    "|have|her|here|him|his|how|however|into|its|just|may|might|more|must|once|only|other|our|out|please|shall|she"
    "|should|some|such|than|that|the|their|them|then|there|these|they|this|those|very|was|were|what|when|where"
    "|which|while|who|will|with|would|yes|you|your"
)
_CHINESE_PARTICLES = re.compile("[的了吗呢吧啊您你我们请是在和与或及也都就这那]")
_CHINESE_RUN = re.compile(r"[\u3400-\u9fff]{2,}")


class _Vocabulary(NamedTuple):
    numbers: frozenset[str]
    terms: frozenset[str]  # Word stems, and pairs of adjacent Chinese characters.


class LexicalJudge:
    def __init__(self, settings: LexicalJudgeSettings) -> None:
        self._threshold = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
        self.questions: list[Question] = []
        self.identity = {"kind": "lexical", "threshold": self._threshold, "revision": 2}

    def reads(self, case: Case) -> object:
        return None

    async def decide(self, case: Case, material: Material, ask: Ask) -> JudgeVerdict:
        sources = [text for _, text in material.conversation] + material.documents + material.tool_results
        passed, critique = judge_overlap(material.reply, sources, self._threshold)
        return JudgeVerdict(Status.of(passed), critique, score=float(passed)).unless_unseen(material.unseen())


def judge_overlap(reply: str, sources: Sequence[str], threshold: float = DEFAULT_THRESHOLD) -> tuple[bool, str]:
    """Return (passed, critique). Every stated number, and `threshold` of each sentence's words, must be in a source."""
    vocabularies = [_vocabulary(source) for source in sources]
    known_numbers = {number for vocabulary in vocabularies for number in vocabulary.numbers}
    known_terms = {term for vocabulary in vocabularies for term in vocabulary.terms}
    sentences = claims(simplified(reply))

    stated = dict.fromkeys(number for sentence in sentences for number in _numbers(scaled(sentence)))
    shares = [(share, sentence) for sentence in sentences if (share := _share(sentence, known_terms)) is not None]
    problems = []
    if unsupported := [number for number in stated if number not in known_numbers]:
        problems.append(f"Numbers in no source: {_shorten(', '.join(unsupported))}.")
    if shares and min(shares)[0] < threshold:
        share, sentence = min(shares)
        problems.append(
            f'Only {share:.0%} of this sentence is in the sources (threshold {threshold:.0%}): "{_shorten(sentence)}"'
        )

    if problems:
        return False, "Lexical heuristic. " + " ".join(problems)
    if not stated and not shares:
        return True, "Lexical heuristic. The reply states nothing that it can check."
    return True, f"Lexical heuristic. Every number, and at least {threshold:.0%} of each sentence, is in the sources."


@lru_cache(maxsize=512)  # The same articles come back for many replies.
def _vocabulary(source: str) -> _Vocabulary:
    text = fold(simplified(_decode_json(source)))
    pairs = (run[index : index + 2] for run in _chinese_runs(text) for index in range(len(run) - 1))
    return _Vocabulary(frozenset(_numbers(sure_digits(text))), frozenset([*_stems(text), *pairs]))


def _decode_json(source: str) -> str:
    """Return the keys and values of a JSON source, one a line: escapes are undone and [39,374] is two numbers."""
    try:
        pending, leaves = [json.loads(source, parse_int=str, parse_float=str)], []
    except (ValueError, RecursionError):
        return source
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, str):
            leaves.append(value)
    return "\n".join(leaves)


def _share(sentence: str, known: set[str]) -> float | None:
    """Return the share of the sentence's content that is known, or None if it is too short to tell."""
    words = [stem in known for stem in _stems(sentence)]
    # Chinese has no spaces: a character is known if it forms a known pair with a neighbour, and is half a word.
    characters = [
        run[max(index - 1, 0) : index + 1] in known or run[index : index + 2] in known
        for run in _chinese_runs(sentence)
        for index in range(len(run))
    ]
    size = len(words) + len(characters) / 2
    return (sum(words) + sum(characters) / 2) / size if size >= _MIN_WORDS else None


def _numbers(folded: str) -> list[str]:
    return [number.value for number in split_numbers(folded)[0]]


def _stems(folded: str) -> list[str]:
    return [_SUFFIX.sub("", word) for word in _WORD.findall(folded) if not _STOP_WORD.fullmatch(word)]


def _chinese_runs(folded: str) -> list[str]:
    return _CHINESE_RUN.findall(_CHINESE_PARTICLES.sub(" ", folded))


def _shorten(text: str) -> str:
    return text if len(text) <= _MAX_QUOTED else text[:_MAX_QUOTED] + "…"
