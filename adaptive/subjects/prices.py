"""What tokens cost."""

from adaptive.core.frozen import Frozen, NonNegative

_PER_MILLION = 1e-6


class Prices(Frozen):
    """The cost of a million tokens. Cache reads and writes cost as `input` unless given."""

    input: NonNegative
    output: NonNegative
    cached_input: NonNegative | None = None
    cache_write: NonNegative | None = None


def _inputs(prices: Prices) -> tuple[float, float, float]:
    cache = (prices.cached_input, prices.cache_write)
    read, write = (prices.input if price is None else price for price in cache)
    return prices.input, read, write


def bill(prices: Prices, usage: dict[str, int]) -> float:
    """The cost of a call. Cache counts are parts of `input`, and `reasoning` of `output`."""
    plain, read, write = _inputs(prices)
    reads, writes = usage.get("cached_input", 0), usage.get("cache_write", 0)
    fresh = max(0, usage["input"] - reads - writes)
    total = fresh * plain + reads * read + writes * write + usage["output"] * prices.output
    return total * _PER_MILLION


def highest_bill(prices: Prices, input_tokens: int, output_tokens: int) -> float:
    """The most that these counts can cost, however the cache is used."""
    return (input_tokens * max(_inputs(prices)) + output_tokens * prices.output) * _PER_MILLION
