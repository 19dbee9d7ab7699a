"""Whether each kind's 95% interval holds the truth, under the same hard conditions.

A kind joins with one file in `kinds/`, which has a list `ROWS`. `kinds/judge.py` is an example.
"""
