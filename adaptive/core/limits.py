"""The sizes past which input is refused. docs/limits.md states them for users."""

MAX_AXES = 6
MAX_POOL_ITEMS = 1_000_000
MAX_FACETS = 5  # of a variance study, which has a term for each subset of them
MAX_INVARIANCE_PAIRS = 20_000_000  # items × subjects² in a test of invariance
MAX_ITEM_ERRORS = 3  # an item that gives this many errors is set aside, and cannot stall a study
MAX_SUITE_TASKS = 20_000  # of a horizon study, whose every estimate refits thousands of full runs
