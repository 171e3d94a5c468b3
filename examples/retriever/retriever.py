"""A retriever as an agent that says nothing. Put datasets/support on PYTHONPATH."""

from support_desk import help_centre


def search(input, context):
    return {"reply": "", "evidence": [{"id": article.id} for article in help_centre.search(input, limit=10)]}
