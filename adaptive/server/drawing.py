"""Draws the reports' figures for live pages, away from the requests and within a share of time."""

import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from markupsafe import Markup

from adaptive.report import plotting
from adaptive.report.charts import Chart
from adaptive.report.drawing import CARD, PAGE
from adaptive.report.drawing import draw as draw_chart
from adaptive.report.page import templates
from adaptive.report.view import Figure, Section
from adaptive.server.source import cause

# matplotlib's settings are global, so one thread at a time may make or draw a plot.
MATPLOTLIB = threading.Lock()

# After a redraw its thread rests for as long again, up to this, to leave half the time to workers.
_LONGEST_REST_SECONDS = 20.0
_KEPT = 64  # pages whose figures are remembered

Draw = Callable[[], Sequence[Section]]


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
    images: dict[str, bytes] = field(default_factory=dict)
    earlier: dict[str, bytes] = field(default_factory=dict)  # a page may still ask for these


class Drawings:
    """The figures of the pages that were opened last."""

    def __init__(self) -> None:
        self._drawings: OrderedDict[Hashable, Drawing] = OrderedDict()
        self._lock = threading.Lock()
        self._first = ThreadPoolExecutor(1, "adaptive-draw")
        self._again = ThreadPoolExecutor(1, "adaptive-redraw")
        self._rested, self._closed = 0.0, threading.Event()
        self._images: dict[str, bytes] = {}  # of the drawing under way
        environment = templates()
        environment.filters["images"] = self._address
        self._show = environment.from_string(
            '{% from "blocks.html" import show %}{{ show(section, 2) }}'
        )

    def get(self, page: Hashable, version: Hashable, draw: Draw) -> Drawing:
        """What there is to show now. If that is not of this `version`, a new one is begun."""
        with self._lock:
            drawing = self._drawings.setdefault(page, Drawing())
            self._drawings.move_to_end(page)
            if len(self._drawings) > _KEPT:
                self._drawings.popitem(last=False)
            if drawing.version != version and not drawing.busy:
                drawing.busy, drawing.version = True, version
                if drawing.cards:
                    self._again.submit(self._redraw, drawing, draw)
                else:
                    self._first.submit(self._draw, drawing, draw)
            return drawing

    def image(self, name: str) -> bytes | None:
        with self._lock:
            found = (d.images.get(name) or d.earlier.get(name) for d in self._drawings.values())
            return next(filter(None, found), None)

    def close(self) -> None:
        """Drop the redraws that are waiting, so that the process can end."""
        self._closed.set()

    def _redraw(self, drawing: Drawing, draw: Draw) -> None:
        if self._closed.wait(self._rested - time.monotonic()):
            return
        began = time.monotonic()
        self._draw(drawing, draw)
        ended = time.monotonic()
        self._rested = ended + min(ended - began, _LONGEST_REST_SECONDS)

    def _draw(self, drawing: Drawing, draw: Draw) -> None:
        try:
            with MATPLOTLIB:
                images = self._images = {}
                cards = [self._card(section) for section in draw()]
            drawing.earlier, drawing.images = drawing.images, images
            drawing.cards, drawing.failure = cards, None
        except Exception as error:
            drawing.failure = cause(error)
        finally:
            drawing.busy = False

    def _card(self, section: Section) -> Card:
        first, *rest = section.shown
        narrow = False
        if isinstance(first, Figure) and isinstance(chart := first.made(), Chart):
            narrow = len(chart.panels) == 1
            plot = draw_chart(chart, CARD if narrow else PAGE)
            section = replace(section, blocks=[replace(first, plot=plot), *rest])
        return Card(Markup(self._show.render(section=section)), not narrow)

    def _address(self, figure: Figure, main: bool) -> dict[str, str]:
        made = figure.made()
        image = plotting.svg(draw_chart(made) if isinstance(made, Chart) else made)
        name = hashlib.sha256(image).hexdigest()[:24]
        self._images[name] = image
        return {"SVG": f"/figures/{name}.svg"}
