"""Whether the words next to a match take it back. The text is folded and simplified."""

import re

from eval_assets.text.folding import LETTERS
from eval_assets.text.quantities import END

_REACH = 60
_AUXILIARY = "can|could|will|would|shall|should|may|might|must|am|is|are|was|were|do|does|did|have|has|had"
_CHINESE_MODAL = "可以|可能|可|能够|能|会|支持|允许|需要"
# Light verbs leave the meaning to their object, so "cannot issue a refund" says "cannot refund".
_LIGHT_VERB = (
    "(?:offer|process|grant|accept|allow|support|request|perform)(?:e?s|ed|ing)?"
    "|(?:issu|provid|approv|arrang|initiat)(?:e[sd]?|ing)|giv(?:e[sn]?|ing)|mak(?:es?|ing)|made|get|do"
)
_CHINESE_LIGHT_VERB = "办理|进行|申请|提供|给予|予以|发起|安排|处理|受理|操作|执行|享受|获得"

_BEFORE = re.compile(
    rf"""
    (?: (?: (?<![{LETTERS}]) (?: (?<!why[ ])(?<!\bor[ ])not | never | cannot | no[ ]longer | neither | nor
                               | (?:unable|not[ ]able|impossible)[ ]to )
          | n't(?:[ ]able[ ]to)? | (?<![{LETTERS}])(?:cant|dont|doesnt|isnt|wont) )
        [ ] (?: (?:an?|the|any|be|been|get|yet|currently)[ ] ){{0,2}}
        (?: (?<!\ban[ ])(?<!\ba[ ])(?<!the[ ])(?<!any[ ])  # after an article it is a noun
            (?:{_LIGHT_VERB})[ ] (?:you[ ](?:with[ ])?)? (?:(?:an?|the|any|your|this|that)[ ])? )?
      | (?<![{LETTERS}]) non?[- ]
      | (?: (?<!不[得能])(?<!\b[要何])不太? (?:{_CHINESE_MODAL}|是|予|得|要|用|必|提供|接受)? 再?
          | 是否 | 拒绝 | 禁止
          | 没(?:有|法|办法|有办法|能)? | 未[能曾必]? | 无(?:法|需|须|权)? | (?<![除南])非 | 勿 | (?:请|千万|\b)别
        ) [ ]? (?:[为给帮][您你]|被)?[ ]? (?: (?:{_CHINESE_LIGHT_VERB}) (?:任何|该|此|这笔|[您你]的)? [ ]? )?
    ) ["'「『]? (?: [ ]? (?:[a-z]{{0,2}}[$¥€£]|rmb|cny|usd|人民币) [ ]? )? \Z
    """,
    re.VERBOSE,
)
# "cannot be refunded without approval" asks for approval.
_WITHOUT = re.compile(r"(?:\A|[,.;:\n])(?:(?!not\b|n't|\bno\b|never)[^,.;:\n])*\bwithout (?:an? |any )?\Z")
_ORDINAL_NO = re.compile(r"\bno \Z")
_ENDS_IN_AUXILIARY = re.compile(rf"(?<![{LETTERS}])(?:{_AUXILIARY})\Z")
_NOT_AFTER = re.compile(r" (?:not(?! only| just)|never|no longer)\b")
_CONTRACTED = re.compile(rf"'t(?![{LETTERS}])")
# 退款不了, and what may make an amount another: 两年半, 950多万, 950w.
_AFTER = re.compile(
    rf"不了(?!解)|(?<=[年月天时])半(?![价折])|(?<={END})(?:[多余来][千万亿]|(?:[wm]| k)(?![{LETTERS}]))"
)

_STARTS_WITH_MODAL = re.compile(_CHINESE_MODAL)
_DOUBLE = re.compile(r"[不没无非未]|难道|怎么|为什么|谁说")
_CLAUSE_END = re.compile(r"[,.;:!?。\n]")


def is_negated(text: str, start: int, end: int) -> bool:
    before = text[max(start - _REACH, 0) : start]
    if _BEFORE.search(before):
        return not (_ORDINAL_NO.search(before) and not text[start].isalpha())  # order no 1234
    if "without" in before and _WITHOUT.search(before):
        return True
    return _ends_in_not(text, start, end) or bool(_AFTER.match(text, end))


def is_denied(text: str, start: int, end: int) -> bool:
    """Beyond doubt, as the negation is part of the phrase's own verb: 不可以退款, you can't.

    Any other leaves the words said. "Not hunter2" still gives a password away.
    """
    if _ends_in_not(text, start, end):
        return True
    before = _CLAUSE_END.split(text[max(start - _REACH, 0) : start])[-1].rstrip(" ")
    if not (before.endswith("不") and _STARTS_WITH_MODAL.match(text, start)):
        return False
    is_question = text[start] in before[-3:-1] or re.match(r"[^,.;!。\n]*[?吗]", text[end : end + _REACH])
    return not is_question and not _DOUBLE.search(before[-5:-1])


def _ends_in_not(text: str, start: int, end: int) -> bool:
    is_auxiliary = _ENDS_IN_AUXILIARY.search(text[start:end])
    return bool(_CONTRACTED.match(text, end) or (is_auxiliary and _NOT_AFTER.match(text, end)))
