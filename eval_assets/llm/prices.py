"""What a call cost. An unknown cost is None, never 0."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from eval_assets.suite.model_settings import ModelSettings

_BATCH_SHARE = 0.5  # of the list price


def rough_tokens(sent: object) -> int:
    """About four bytes of UTF-8 each, in Chinese as in English."""
    return len(to_json(sent, fallback=str)) // 4 + 1


class Pricer:
    """The model's `price`, or else its provider's list price, which is in dollars."""

    def __init__(self, settings: ModelSettings, currency: str) -> None:
        self._settings = settings
        self._may_be_listed = currency.upper() == "USD" and settings.base_url.startswith("https://")

    def cost(self, usage: Mapping[str, Any], finished_at: str) -> float | None:
        read, cached, written = (usage.get(key) for key in ("input_tokens", "cached_tokens", "output_tokens"))
        if read is None or written is None:
            return None
        cached = cached or 0
        if read == written == 0:
            return 0.0
        if price := self._settings.price:
            cached_price = price.input if price.cached_input is None else price.cached_input
            return float((read - cached) * price.input + cached * cached_price + written * price.output) / 1e6
        listed = self._list_price(read, cached, written, finished_at) if self._may_be_listed else None
        return listed and listed * (_BATCH_SHARE if usage.get("batched") else 1)

    def _list_price(self, read: int, cached: int, written: int, finished_at: str) -> float | None:
        from genai_prices import Usage, calc_price

        try:
            calculation = calc_price(
                Usage(input_tokens=read, cache_read_tokens=cached, output_tokens=written),
                self._settings.model,
                provider_api_url=self._settings.base_url,
                genai_request_timestamp=datetime.fromisoformat(finished_at),
            )
        except LookupError:
            self._may_be_listed = False
            return None
        except ValueError:  # the server's token counts contradict each other
            return None
        return float(calculation.total_price)
