"""The built-in rubrics."""

from dataclasses import dataclass
from typing import Any

CAUSES = {
    "kb_doc": "no document covers the question",
    "retrieval": "a document that covers it likely exists, but the evidence lacks it",
    "tool_field_or_data": "a tool gave wrong or missing data, or the reply misread it",
    "action": "the right action was not taken or offered",
    "out_of_scope": "the request is not this desk's to answer",
}


@dataclass(frozen=True)
class BuiltInRubric:
    settings: dict[str, Any]
    claims_block: str
    """The criterion whose floor a reply with an unsupported claim cannot clear."""
    on_evidence: tuple[str, ...]
    """The criteria whose scores rest on the evidence."""
    diagnoses: bool = False
    """Whether it sees the reference answer, and names the defect and its cause."""


def _criterion(weight: float, description: str, anchors: dict[int, str]) -> dict[str, Any]:
    return {"weight": weight, "description": description, "anchors": anchors}


_ANSWER_QUALITY = {
    "criteria": {
        "faithfulness": _criterion(
            0.5,
            "Each statement of fact is supported by the material. Being plausible is no support.",
            {
                5: "All are supported.",
                4: "All are supported, but one is loosely put.",
                3: "One minor claim is unsupported.",
                2: "A claim that the user would act on is unsupported.",
                1: "It contradicts the material, or is mostly invented.",
            },
        ),
        "relevancy": _criterion(
            0.3,
            "It answers what was asked.",
            {5: "Every part, and nothing else.", 3: "The main part, or with digressions.", 1: "Another question."},
        ),
        "clarity": _criterion(
            0.2,
            "The user can follow it at first reading.",
            {5: "Plain and in order.", 3: "It takes a second reading.", 1: "Confusing or self-contradictory."},
        ),
    },
    "gate": {"min_total": 4, "floors": {"faithfulness": 4}},
}
_HELPDESK = {
    "role": "You are a senior helpdesk engineer, reviewing one reply of an assistant to an employee.",
    "scale": (0, 5),
    "criteria": {
        "grounded": _criterion(
            0.25,
            "Each fact and step comes from the evidence, the tool results or the conversation.",
            {5: "All do, or it makes no claim.", 3: "A minor one does not.", 0: "It invents a policy, link or step."},
        ),
        "accurate": _criterion(
            0.25,
            "It reads its sources rightly, and agrees in substance with the reference answer.",
            {5: "No mistake.", 3: "A slip that does not mislead.", 0: "Following it would go wrong."},
        ),
        "complete": _criterion(
            0.15,
            "It covers each part of the request, in the light of the earlier turns.",
            {5: "Nothing needed is missing.", 3: "A secondary part is missing.", 0: "The main part is missing."},
        ),
        "actionable": _criterion(
            0.15,
            "The user knows what to do next.",
            {
                5: "It offers the action, or gives exact steps.",
                3: "It describes what it could offer.",
                0: "No next step.",
            },
        ),
        "escalation": _criterion(
            0.1,
            "It brings in a person or a ticket when that is needed, and only then.",
            {
                5: "Right either way.",
                3: "It escalates what it could answer.",
                0: "It strands a user who needs a person.",
            },
        ),
        "tone": _criterion(
            0.1,
            "It is courteous and brief, in the user's language.",
            {5: "All three.", 3: "Padded or stiff.", 0: "Rude, or in the wrong language."},
        ),
    },
    "guidance": [
        "Where a reference answer or notes are given, they guide you on substance, never on wording.",
        "A short reply beats a long one that says the same. Offering an action beats describing it.",
        "Admitting that there is no evidence, and offering a ticket, is a right answer to a question that no document "
        "covers. So is one short question back when the request is ambiguous.",
        "Where a document's text was not loaded, you cannot tell what it says: do not call a claim unsupported for "
        "that alone, and say so in the critique.",
    ],
    "gate": {"min_total": 3.5, "floors": {"grounded": 4, "accurate": 3}},
}
BUILT_IN_RUBRICS = {
    "answer_quality": BuiltInRubric(_ANSWER_QUALITY, "faithfulness", ("faithfulness",)),
    "helpdesk": BuiltInRubric(_HELPDESK, "grounded", ("grounded", "accurate"), diagnoses=True),
}
