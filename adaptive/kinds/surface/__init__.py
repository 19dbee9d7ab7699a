"""Studies of several axes, and of curves that need not be monotone."""

from adaptive.registry import Kind

KIND = Kind(
    targets={
        "contour": "adaptive.kinds.surface.target:Contour",
        "peak": "adaptive.kinds.surface.target:Peak",
        "surface": "adaptive.kinds.surface.target:Surface",
    },
    summaries={"surface": "adaptive.curves.surface.summary:SurfaceSummary"},
    views={"surface": "adaptive.kinds.surface.view:study_view"},
)
