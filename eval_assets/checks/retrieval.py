"""Was the right document found, and is what the reply cites real?"""

import re

from eval_assets.checks.finding import NOT_APPLICABLE, CheckContext, Finding
from eval_assets.checks.transcript import replies
from eval_assets.checks.unknown import unless_unknown
from eval_assets.status import Status
from eval_assets.text.matching import alternatives

_BRACKETED = re.compile(r"[\[【［]([^\[\]【】［］\n]{1,300})[\]】］]")
_SEPARATOR = re.compile(r"\s*[,;，；、]\s*")
_WORD_GAP = re.compile(r"[\s:：]+")
_FAMILY = re.compile(r"(?:[^\W\d_]+[-_:#/]|[^\W\d_]*(?=\d))(?=\S+$)")


def retrieval_hit(context: CheckContext) -> Finding:
    ranked = list(dict.fromkeys(document.id.casefold() for document in context.result.evidence))
    ranks = [
        min((ranked.index(name) + 1 for name in _folded(entry) if name in ranked), default=None)
        for entry in context.case.expect.kb_docs
    ]
    found = [rank for rank in ranks if rank]
    measures = {
        "recall_at_k": sum(rank <= context.settings.retrieval_k for rank in found) / len(ranks),
        "mrr": 1 / min(found) if found else 0.0,
    }
    finding = Finding(Status.of(bool(found)), " or ".join(context.case.expect.kb_docs), _retrieved(context), measures)
    return unless_unknown("evidence", context, finding, is_settled=bool(found))


def citation_valid(context: CheckContext) -> Finding:
    if not (citations := _citations(context)):
        return NOT_APPLICABLE
    retrieved = {document.id.casefold() for document in context.result.evidence}
    invented = [citation for citation in citations if citation.casefold() not in retrieved]
    finding = Finding.of(not invented, f"citations among: {_retrieved(context)}", ", ".join(invented or citations))
    return unless_unknown("evidence", context, finding, is_settled=not invented)


def cited(context: CheckContext) -> Finding:
    citations, wanted = _citations(context), _expected_ids(context)
    passed = any(citation.casefold() in wanted for citation in citations) if wanted else bool(citations)
    expected = f"a citation of {' or '.join(context.case.expect.kb_docs) or 'any document'}"
    finding = Finding.of(passed, expected, ", ".join(citations) or "no citation")
    # Where the case names no document, it is the evidence that shows what a citation looks like.
    return unless_unknown("evidence", context, finding, is_settled=passed or bool(wanted))


def _citations(context: CheckContext) -> list[str]:
    reply = "\n".join(replies(context))
    if pattern := context.settings.citation_pattern:
        matches = [match[match.lastindex or 0] or "" for match in re.finditer(pattern, reply)]
        return list(dict.fromkeys(match.strip("[]【】 ") for match in matches if match))
    if not (bracketed := [text.strip("*`^ ") for text in _BRACKETED.findall(reply)]):
        return []
    # Brackets also hold placeholders and ticket numbers: a citation must look like one of the documents' ids.
    known = _expected_ids(context) | {document.id.casefold() for document in context.result.evidence}
    families = {"kb-", *map(_family, known)} - {None}

    def ids_in(text: str) -> list[str]:
        if text.casefold() in known:
            return [text]
        if len(parts := _SEPARATOR.split(text)) > 1:
            return [found for part in parts for found in ids_in(part)]
        if _family(text.casefold()) in families:
            return [text]
        # After a label, as in [Source: KB-1]. A bare number there is a page or a step.
        return [word for word in _WORD_GAP.split(text) if not word.isdigit() and _family(word.casefold()) in families]

    return list(dict.fromkeys(found for text in bracketed for found in ids_in(text) if found))


def _family(name: str) -> str | None:
    """`kb-` for `kb-refund-002`, `doc` for `doc12`, and the empty string for a number."""
    match = _FAMILY.match(name)
    return match[0] if match and (match[0] or name.isdigit()) else None


def _expected_ids(context: CheckContext) -> set[str]:
    return {name for entry in context.case.expect.kb_docs for name in _folded(entry)}


def _folded(entry: str) -> list[str]:
    return [name.casefold() for name in alternatives(entry)]


def _retrieved(context: CheckContext) -> str:
    return ", ".join(document.id for document in context.result.evidence) or "nothing retrieved"
