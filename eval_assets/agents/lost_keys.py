"""Whether a JMESPath expression gave an empty list only because a key inside the list's items is gone."""

from typing import Any

from jmespath.parser import ParsedResult

_Node = Any
"""Of the expression's syntax tree."""
_ITSELF: _Node = {"type": "identity", "children": []}


def lacks_key(node: _Node, value: Any, in_item: bool = False) -> bool:
    """A key outside the items does not count: it gives null by itself, unless `||` says that it may be left out."""
    children = node["children"]
    match node["type"]:
        case "field":
            return in_item and isinstance(value, dict) and node["value"] not in value
        case "projection" | "filter_projection":
            return lacks_key(children[0], value, in_item) or _items_lack_key(node, value)
        case "or_expression" if in_item:
            return all(lacks_key(child, value, in_item) for child in children)
        case "or_expression" | "flatten" | "multi_select_list":
            return any(lacks_key(child, value, in_item) for child in children)
        case "subexpression" | "index_expression" | "pipe":
            for child in children:
                if lacks_key(child, value, in_item):
                    return True
                value = _found(child, value)
    return False


def _items_lack_key(projection: _Node, value: Any) -> bool:
    source, taken, *conditions = projection["children"]
    if not isinstance(items := _found(source, value), list) or not items:
        return False
    if conditions:
        if all(_compares_nothing(conditions[0], item) for item in items):
            return True
        items = _found(projection | {"children": [source, _ITSELF, *conditions]}, value)
    return bool(items) and all(lacks_key(taken, item, in_item=True) for item in items)


def _compares_nothing(condition: _Node, item: Any) -> bool:
    """`[?key]` and a comparison with null ask whether the key is there, so its absence is a true miss."""
    children = condition["children"]
    match condition["type"]:
        case "comparator" | "function_expression":
            with_null = any(child["type"] == "literal" and child["value"] is None for child in children)
            return not with_null and any(lacks_key(child, item, in_item=True) for child in children)
        case "and_expression" | "not_expression":
            return any(_compares_nothing(child, item) for child in children)
        case "or_expression":
            return all(_compares_nothing(child, item) for child in children)
    return False


def _found(node: _Node, value: Any) -> Any:
    return ParsedResult("", node).search(value)
