"""A model's thinking. Nobody sees it, so a fact that is stated only there was not given."""

import re
from collections.abc import Mapping

_KINDS = ("thinking", "redacted_thinking", "reasoning", "reasoning_text", "summary_text")
# A tag between backticks is being talked about.
_TAG = re.compile(
    r"(?!(?<=`).[/\w:]+.`)(?=<[/\w:]+>|◁/?think▷|(?-i:\[/?THINK\])).(/?)(?:seed:)?think(?:ing)?[>▷\]]", re.IGNORECASE
)
# Open WebUI's form and gpt-oss's, whose ends also end other things.
_BLOCK = re.compile(
    r"""(?<!`)<details\s[^<>]*\btype=["']reasoning["'].*?(?:</details>|\Z)"""
    r"|(?<!`)(?:<\|start\|>assistant)?<\|channel\|>analysis.*?(?:<\|end\|>|(?=<\|start\|>|<\|channel\|>)|\Z)",
    re.DOTALL,
)
_AROUND_THE_ANSWER = re.compile(r"(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|<\|(?:return|end)\|>\s*\Z")
_SIGN = re.compile(r"<|◁|THINK\]")
# These are also ordinary XML, so they count only where a reply opens with one.
_OPENING = re.compile(r"\s*<(thought|reasoning)>.*?(?:</\1>|\Z)\s*", re.DOTALL | re.IGNORECASE)


def is_thought(part: Mapping[str, object]) -> bool:
    """Of one part of a message's content."""
    return part.get("type") in _KINDS or part.get("thought") is True


def without_thinking(text: str) -> str:
    if not _SIGN.search(text):
        return text
    if _BLOCK.search(text):
        text = _AROUND_THE_ANSWER.sub("", _BLOCK.sub("", text)).strip()
    while opening := _OPENING.match(text):
        text = text[opening.end() :]
    said: list[str] = []
    start, is_thinking = 0, False
    for tag in _TAG.finditer(text):
        if tag[1]:
            # With no opening tag, the chat template opened the block before the first word.
            said, start, is_thinking = said if is_thinking else [], tag.end(), False
        elif not is_thinking and _opens_a_block(tag):
            said.append(text[start : tag.start()])
            is_thinking = True
    if not start and not is_thinking:
        return text
    return "".join(said if is_thinking else [*said, text[start:]]).strip()


def _opens_a_block(tag: re.Match[str]) -> bool:
    """One that is never closed was cut off, if it starts a line. Within a sentence it is only a word."""
    text = tag.string
    starts_line = not text[text.rfind("\n", 0, tag.start()) + 1 : tag.start()].strip()
    return starts_line or any(later[1] for later in _TAG.finditer(text, tag.end()))
