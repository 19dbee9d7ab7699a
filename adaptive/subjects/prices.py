"""What tokens cost."""

from adaptive.core.frozen import Frozen, NonNegative

_PER_MILLION = 1e-6
# Multiples of the input price. OpenAI and Anthropic both list the first; the second is Anthropic's.
_CACHE_WRITE = 1.25
_CACHE_WRITE_FOR_AN_HOUR = 2.0


class Prices(Frozen):
    """The cost of a million tokens, in dollars unless a study's identity names another unit.

    Unless given, a cache read costs as `input`, and a cache write 1.25 times as much.
    """

    input: NonNegative
    output: NonNegative
    cached_input: NonNegative | None = None
    cache_write: NonNegative | None = None


def _inputs(prices: Prices) -> tuple[float, float, float, float]:
    """The prices of plain input, a cache read, a cache write, and a write that lasts an hour."""
    read = prices.input if prices.cached_input is None else prices.cached_input
    write = _CACHE_WRITE * prices.input if prices.cache_write is None else prices.cache_write
    return prices.input, read, write, max(write, _CACHE_WRITE_FOR_AN_HOUR * prices.input)


def bill(prices: Prices, usage: dict[str, int]) -> float:
    """The cost of a call.

    Cache counts are parts of `input`, `cache_write_1h` of `cache_write`, `reasoning` of `output`.
    """
    plain, read, write, long_write = _inputs(prices)
    reads, writes = usage.get("cached_input", 0), usage.get("cache_write", 0)
    fresh = max(0, usage["input"] - reads - writes)
    total = fresh * plain + reads * read + writes * write + usage["output"] * prices.output
    return (total + usage.get("cache_write_1h", 0) * (long_write - write)) * _PER_MILLION


def highest_bill(
    prices: Prices, input_tokens: int, output_tokens: int, *, hour_cache: bool = False
) -> float:
    """The most that these counts can cost. A cache that lasts an hour has to be asked for."""
    *usual, long_write = _inputs(prices)
    highest = max(*usual, long_write if hour_cache else 0.0)
    return (input_tokens * highest + output_tokens * prices.output) * _PER_MILLION
