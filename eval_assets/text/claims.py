"""Picks out of a reply the sentences that state something, for the lexical judge."""

import re

from eval_assets.text.folding import fold
from eval_assets.text.numbers import strip_list_markers

# [KB-faq-14], [1], [2, 3], [doc 2]; but not [999 元] or [$999].
_ID = r"(?:(?:doc|source|passage) )?\^?[a-z0-9][-_#:a-z0-9]*+"
_CITATION = re.compile(rf"[\[【](?![0-9]{{3}}){_ID}(?:[,;、] ?{_ID})*+[\]】]")
_SENTENCE_END = re.compile(r"\n|(?<=[。!?])|(?<=\.)(?<!\b[a-z]\.)(?<!\b[md]r\.)(?<!\bms\.) ")
_CLAUSE_END = re.compile(r"(?<=[,;]) ")
_QUESTION = re.compile(
    r"^(?:(?:can|could|would|will|do|did|are|have) you|(?:shall|should|may|can) i|what|which|when|how)\b"
    r"|请问|是否|能否|可否"
)
_COURTESY = re.compile(
    r"\b(?:hello|hi|dear|good (?:morning|afternoon|evening)|thanks?|sorry|apolog\w+|regards|sincerely|welcome"
    r"|(?:happy|glad|here) to|i understand|hope (?:this|that)|let (?:me|us) know|feel free|hesitate|anything else"
    r"|(?:any|other|more|further) (?:questions|help|assistance)|have a \w+ day|please (?:provide|tell|share|confirm))\b"
    r"|[您你]好|尊敬的|亲爱的|感谢|谢谢|抱歉|对不起|不便|谅解|理解您|祝您|很高兴|乐意|希望.{0,8}帮|随时|其[他它]问题|疑问"
    r"|请您?(?:提供|告[诉知]|确认)"
)
_MAX_COURTESY_BYTES = 90  # About 18 English words, or 30 Chinese characters.


def claims(reply: str) -> list[str]:
    """Return the reply's sentences, folded, without citations, list numbering, courtesies and questions."""
    text = _CITATION.sub(" ", strip_list_markers(fold(reply)))
    stated = (_stated_part(" ".join(sentence.split())) for sentence in _SENTENCE_END.split(text))
    return [sentence for sentence in stated if sentence]


def _stated_part(sentence: str) -> str:
    # By clause, as one sentence often greets, states and asks: 您好，可退 950 元，请问需要吗？
    clauses = _CLAUSE_END.split(sentence)
    if sentence.endswith("?"):
        question = next((index for index, clause in enumerate(clauses) if _QUESTION.search(clause)), -1)
        clauses = clauses[:question]
    return " ".join(clause for clause in clauses if not _is_courtesy(clause))


def _is_courtesy(clause: str) -> bool:
    short = len(clause.encode(errors="replace")) <= _MAX_COURTESY_BYTES
    return short and bool(_COURTESY.search(clause)) and not any(char.isdecimal() for char in clause)
