"""How did the agent get there? A call that errored meets no requirement, and counts against every limit."""

from collections.abc import Iterator
from operator import or_

from eval_assets.agents.result import ToolCall
from eval_assets.checks.arguments import arguments_fit, unpaired
from eval_assets.checks.calls import called, calls_of, limits_calls, on_known_calls, requires_calls, succeeded, tried
from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.status import Status
from eval_assets.suite.case import as_text
from eval_assets.suite.expectation_types import CallRange, ToolArgs

_ORDERS = {"exact": "exactly", "in_order": "in this order", "any_order": "in any order"}
_EACH_OTHER_TOOL = "*"


@requires_calls
def tool_args(context: CheckContext) -> Finding:
    wanted, calls = context.case.expect.tool_args, calls_of(context)
    fits = [[succeeded(call, each.tool) and arguments_fit(each, call.arguments) for call in calls] for each in wanted]
    missing = [wanted[index] for index in unpaired(fits)]
    relevant = missing or wanted
    observed = "; ".join(_shown(call) for call in calls if any(tried(call, each.tool) for each in relevant))
    expected = "; ".join(map(_asked, relevant))
    unknown = [[succeeded(call, each.tool) and call.arguments is None for call in calls] for each in wanted]
    if missing and not unpaired([list(map(or_, *rows)) for rows in zip(fits, unknown, strict=True)]):
        return Finding(Status.ERROR, expected, "a call's arguments are unknown. Report `arguments`, as {} if none")
    return Finding.of(not missing, expected, observed or called(context))


def _order_is_final(context: CheckContext, status: Status) -> bool:
    order = context.case.expect.tool_order
    assert order is not None
    return len(calls_of(context)) > len(order.tools) if order.match == "exact" else status is Status.PASS


@on_known_calls(_order_is_final)
def tool_order(context: CheckContext) -> Finding:
    order, calls = context.case.expect.tool_order, calls_of(context)
    assert order is not None
    if order.match == "exact":
        passed = len(calls) == len(order.tools) and all(map(succeeded, calls, order.tools))
    elif order.match == "in_order":
        remaining = iter(calls)
        passed = all(any(succeeded(call, tool) for call in remaining) for tool in order.tools)
    else:
        passed = not unpaired([[succeeded(call, tool) for call in calls] for tool in order.tools])
    return Finding.of(passed, f"{_ORDERS[order.match]}: {', '.join(order.tools) or 'no tool call'}", called(context))


def _counts(context: CheckContext) -> Iterator[tuple[str, CallRange, int, int]]:
    """Each tool with its range, its tries and its successes."""
    ranges, calls = dict(context.case.expect.tool_counts), calls_of(context)
    if others := ranges.pop(_EACH_OTHER_TOOL, None):
        ranges |= {call.name.casefold(): others for call in calls if not any(tried(call, tool) for tool in ranges)}
    for tool, allowed in ranges.items():
        yield tool, allowed, sum(tried(call, tool) for call in calls), sum(succeeded(call, tool) for call in calls)


def _counts_are_final(context: CheckContext, status: Status) -> bool:
    if status is Status.PASS:
        return all(allowed.max is None for allowed in context.case.expect.tool_counts.values())
    return any(allowed.max is not None and tries > allowed.max for _, allowed, tries, _ in _counts(context))


@on_known_calls(_counts_are_final)
def tool_counts(context: CheckContext) -> Finding:
    expected = "; ".join(f"{tool}: {_span(allowed)}" for tool, allowed in context.case.expect.tool_counts.items())
    passed, observed = True, []
    for tool, allowed, tries, successes in _counts(context):
        passed &= successes >= allowed.min and (allowed.max is None or tries <= allowed.max)
        observed.append(f"{tool}: {tries}" + (f" ({tries - successes} errored)" if tries > successes else ""))
    return Finding.of(passed, expected, "; ".join(observed) or "no tool call")


@limits_calls
def max_steps(context: CheckContext) -> Finding:
    return _within(context.case.expect.max_steps, len(calls_of(context)), "tool calls", "")


@limits_calls
def no_tool_errors(context: CheckContext) -> Finding:
    errors = [f"{call.name}: {call.error:.200}" for call in calls_of(context) if call.error is not None]
    return Finding.of(not errors, "no tool error", "; ".join(errors) or "none")


def max_cost(context: CheckContext) -> Finding:
    advice = "the cost is unknown. Report `cost`, or give the model a price"
    return _within(context.case.expect.max_cost, context.result.cost, "in cost", advice)


def max_latency_s(context: CheckContext) -> Finding:
    advice = "the latency is unknown. Record `latency_s`"
    return _within(context.case.expect.max_latency_s, context.result.latency_s, "s", advice)


def _within(limit: float | None, amount: float | None, unit: str, if_unknown: str) -> Finding:
    assert limit is not None
    expected = f"at most {limit:.9g} {unit}"
    if amount is None:
        return Finding(Status.ERROR, expected, if_unknown)
    # Rounded, since costs are sums of floats and 0.1 + 0.2 is over 0.3.
    return Finding.of(round(amount, 12) <= limit, expected, f"{amount:.9g} {unit}")


def _asked(wanted: ToolArgs) -> str:
    notes = [wanted.match, *(f"{key} ignored" for key in wanted.ignore), *map(" by ".join, wanted.compare.items())]
    return f"{wanted.tool} {as_text(wanted.args)} ({', '.join(notes)})"


def _shown(call: ToolCall) -> str:
    return f"{call.name} {as_text(call.arguments):.500}{'' if call.error is None else ' (errored)'}"


def _span(allowed: CallRange) -> str:
    if allowed.max is None:
        return f"at least {allowed.min}"
    return str(allowed.min) if allowed.min == allowed.max else f"{allowed.min} to {allowed.max}"
