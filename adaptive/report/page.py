"""Any view as one self-contained HTML page."""

from base64 import b64encode
from codecs import BOM_UTF8
from pathlib import Path

import jinja2

from adaptive.core.version import __version__
from adaptive.report.output import PAGE, Output, StrPath
from adaptive.report.text import cell, numeric_columns, table_markdown
from adaptive.report.view import Figure, Table, View
from adaptive.report.wording import heading


def _address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _images(figure: Figure, main: bool) -> dict[str, str]:
    """The address of the figure in each format. The `main` one is also drawn for a phone."""
    from adaptive.report import drawing, plotting  # matplotlib is slow to load

    made = figure.made()
    plot = drawing.draw(made)
    found = {"SVG": _address("image/svg+xml", plotting.svg(plot))}
    if main and made is not plot:
        found["phone"] = _address("image/svg+xml", plotting.svg(drawing.draw(made, drawing.PHONE)))
    if figure.name:
        found["PDF"] = _address("application/pdf", plotting.pdf(plot))
    return found


def _sheets(table: Table) -> dict[str, str]:
    """The address of the table in each format, by the format's name."""
    from adaptive.report.export import as_csv

    records = table.records or [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    markdown = table_markdown(table).encode(errors="backslashreplace")
    return {
        "CSV": _address("text/csv", BOM_UTF8 + as_csv(list(records))),
        "Markdown": _address("text/markdown", markdown),
    }


def templates(*packages: str) -> jinja2.Environment:
    """The reports' templates and filters, with those in the `templates` folder of `packages`."""
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "adaptive.report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        cell=cell,
        heading=heading,
        numeric=numeric_columns,
        images=_images,
        sheets=_sheets,
        kind=lambda block: type(block).__name__,
    )
    environment.globals["version"] = __version__
    return environment


def as_page(view: View) -> str:
    """The page's HTML. It has no script, and its policy forbids every outside request."""
    return templates().get_template("page.html").render(view=view)


def write_page(path: StrPath, view: View) -> Path:
    """Write to a plain path, or to an `Output`, which may have been forced."""
    output = path if isinstance(path, Output) else Output(path, PAGE)
    return output.write(as_page(view).encode(errors="backslashreplace"))
