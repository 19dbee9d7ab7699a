"""The sizes past which input is refused. docs/limits.md states them for users."""

MAX_AXES = 6
MAX_POOL_ITEMS = 1_000_000
