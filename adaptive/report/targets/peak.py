"""A peak is reported as any surface is."""

from adaptive.report.targets.surface import answer, sections

__all__ = ["answer", "sections"]
