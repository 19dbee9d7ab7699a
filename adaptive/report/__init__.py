"""Views of results, and the renderers that turn any view into text, Markdown or a page."""
