"""Material as the message that a model judge is sent."""

from collections.abc import Iterable

from eval_assets.fingerprint import digest
from eval_assets.judges import instructions
from eval_assets.judges.material import Material
from eval_assets.suite.case import as_text
from eval_assets.suite.judge_settings import BinaryExample, ModelJudgeSettings, RubricExample

Block = tuple[str | None, str]
"""A tag and its data, or None and a remark of ours."""


class Presenter:
    def __init__(self, settings: ModelJudgeSettings, prompt: str) -> None:
        self._limit, self._strip = settings.max_evidence_chars, settings.strip_markdown
        self._prompt = prompt if settings.show_prompt else None
        self.identity = {"max_evidence_chars": self._limit, "strip_markdown": self._strip, "prompt": self._prompt}

    def one(self, material: Material, guide: Iterable[Block] = ()) -> tuple[str, bool]:
        """The message, and whether evidence was cut from it."""
        blocks, cut = self.side(material)
        return fenced([*self.opening(material), *guide, *blocks]), cut

    def unseen(self, material: Material) -> str | None:
        return material.unseen(self._limit)

    def opening(self, material: Material) -> list[Block]:
        prompt: list[Block] = [("agent_instructions", self._prompt)] if self._prompt else []
        return prompt + [(f"{role}_turn", text) for role, text in material.conversation]

    def side(self, material: Material, suffix: str = "") -> tuple[list[Block], bool]:
        material = material.limited_to(self._limit)
        blocks: list[Block] = [
            *((f"evidence{suffix}", text) for text in material.documents),
            *((f"tool_result{suffix}", text) for text in material.tool_results),
            *((f"offered_action{suffix}", text) for text in material.actions),
        ]
        if not material.documents:
            blocks.append((None, instructions.NO_DOCUMENTS if material.tool_results else instructions.NO_EVIDENCE))
        if material.cut:
            blocks.append((None, instructions.EVIDENCE_CUT.format(limit=self._limit)))
        reply = material.reply
        if self._strip:
            from eval_assets.judges.markup import without_markdown

            reply = without_markdown(reply)
        return [*blocks, (f"reply{suffix}", reply)], material.cut


def fenced(blocks: list[Block]) -> str:
    # The code is a hash of the content, so no content can close its own block.
    code = digest(blocks)[:12]
    return "\n\n".join(f"<{tag}_{code}>\n{text}\n</{tag}_{code}>" if tag else text for tag, text in blocks)


def worked_example(example: BinaryExample | RubricExample, answer: dict[str, object]) -> str:
    parts = [
        ("user_turn", example.input and as_text(example.input)),
        ("evidence", example.evidence),
        ("reply", example.reply),
    ]
    blocks: list[Block] = [(tag, text) for tag, text in parts if text is not None]
    if example.evidence is None:
        blocks.append((None, "(Whatever evidence it had is left out.)"))
    right = as_text({"critique": example.critique or "…"} | answer)
    return f"An example:\n{fenced(blocks)}\nThe right answer to it: {right}"
