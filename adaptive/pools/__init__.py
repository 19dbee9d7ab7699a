"""A benchmark's items, its history and one subject's runs of it, on which several kinds build."""
