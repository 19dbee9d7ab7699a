"""The measures of a curve and of a surface, on which several kinds build."""
