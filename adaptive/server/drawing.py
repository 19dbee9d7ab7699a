"""Draws the reports' figures for live pages, away from the requests and within a share of time."""

import hashlib
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple
from weakref import WeakValueDictionary

from markupsafe import Markup

from adaptive.report import drawing, plotting
from adaptive.report.charts import Chart
from adaptive.report.page import templates
from adaptive.report.view import Block, Figure, Section
from adaptive.server.source import cause

# matplotlib's settings are global, so one thread at a time may make or draw a plot.
MATPLOTLIB = threading.Lock()

# After a redraw its thread rests for as long again, up to this, to leave half the time to workers.
_LONGEST_REST_SECONDS = 20.0
_KEPT = 64  # pages whose figures are remembered

Draw = Callable[[], Sequence[Section]]
Image = Callable[[], bytes]


class Card(NamedTuple):
    """A section as HTML. It is `wide` unless it is led by a plot that fits half a page."""

    html: Markup
    wide: bool


@dataclass
class Drawing:
    """The latest cards of one page, or None before the first. `busy` while newer ones are due."""

    cards: list[Card] | None = None
    failure: str | None = None
    version: Hashable = None
    busy: bool = False
    images: Sequence[Image] = ()
    earlier: Sequence[Image] = ()  # a page may still ask for these


class Drawings:
    """The figures of the pages that were opened last. `images` has those that one still shows."""

    def __init__(self) -> None:
        self.images: WeakValueDictionary[str, Image] = WeakValueDictionary()
        self._of_page = lru_cache(_KEPT)(lambda page: Drawing())
        self._lock = threading.Lock()
        self._first = ThreadPoolExecutor(1, "adaptive-draw")
        self._again = ThreadPoolExecutor(1, "adaptive-redraw")
        self._rested, self._closed = 0.0, threading.Event()
        self._under_way: list[Image] = []
        environment = templates()
        environment.filters["images"] = self._addresses
        self._show = environment.from_string(
            '{% from "blocks.html" import show %}{{ show(section, 2) }}'
        )

    def get(self, page: Hashable, version: Hashable, draw: Draw) -> Drawing:
        """What there is to show now. If that is not of this `version`, a new one is begun."""
        with self._lock:
            shown = self._of_page(page)
            if shown.version != version and not shown.busy:
                shown.busy, shown.version = True, version
                if shown.cards:
                    self._again.submit(self._redraw, shown, draw)
                else:
                    self._first.submit(self._draw, shown, draw)
            return shown

    def close(self) -> None:
        """Drop the redraws that are waiting, so that the process can end."""
        self._closed.set()

    def _redraw(self, shown: Drawing, draw: Draw) -> None:
        if self._closed.wait(self._rested - time.monotonic()):
            return
        began = time.monotonic()
        self._draw(shown, draw)
        ended = time.monotonic()
        self._rested = ended + min(ended - began, _LONGEST_REST_SECONDS)

    def _draw(self, shown: Drawing, draw: Draw) -> None:
        try:
            with MATPLOTLIB:
                images = self._under_way = []
                cards = [
                    Card(Markup(self._show.render(section=each)), _is_wide(each.shown[0]))
                    for each in draw()
                ]
            shown.earlier, shown.images = shown.images, images
            shown.cards, shown.failure = cards, None
        except Exception as error:
            shown.failure = cause(error)
        finally:
            shown.busy = False

    def _addresses(self, figure: Figure, main: bool) -> dict[str, str]:
        """The figure is drawn for a card at once, and for a phone only if one asks for it."""
        made = figure.made()
        svg = plotting.svg(drawing.draw(made, drawing.PAGE if _is_wide(figure) else drawing.CARD))

        @cache
        def for_phone() -> bytes:
            with MATPLOTLIB:
                return plotting.svg(drawing.draw(made, drawing.PHONE))

        name = hashlib.sha256(svg).hexdigest()[:24]
        return {
            "SVG": self._publish(name, lambda: svg),
            "phone": self._publish(f"{name}-phone", for_phone),
        }

    def _publish(self, name: str, image: Image) -> str:
        self._under_way.append(self.images.setdefault(name, image))
        return f"/figures/{name}.svg"


def _is_wide(block: Block) -> bool:
    chart = block.plot if isinstance(block, Figure) else None
    return not (isinstance(chart, Chart) and len(chart.panels) == 1)
