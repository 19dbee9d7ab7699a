"""The sizes past which input is refused. docs/limits.md states them for users."""

MAX_AXES = 6
MAX_AXIS_VALUE = 1e100  # in size, on a linear axis: the models square distances
MIN_AXIS_SPAN = 1e-12  # as a share of the values' size: a grid needs distinct points within it
MIN_LEVEL = 1e-4  # and its distance from 1: curves are computed in 32 bits
MAX_POOL_ITEMS = 1_000_000
MAX_FACETS = 5  # of a variance study, which has a term for each subset of them
MAX_ATTEMPTS = 1_000_000_000  # the k of pass@k
MAX_ATTEMPT_COUNTS = 100  # values of k in one analysis
MAX_INVARIANCE_PAIRS = 20_000_000  # items × subjects² in a test of invariance
MAX_ITEM_ERRORS = 3  # an item that gives this many errors is set aside, and cannot stall a study
MAX_SUITE_TASKS = 20_000  # of a horizon study, whose every estimate refits thousands of full runs

MAX_FILE_BYTES = 1 << 30  # a table, once unpacked; a million of METR's runs take half of this
MAX_DOCUMENT_BYTES = 128 << 20  # what is parsed in one piece: a JSON document, a workbook
MAX_LINE_CHARACTERS = 16 << 20
MAX_NESTING = 100  # lists and mappings inside one another
MAX_TABLE_ROWS = 5_000_000
MAX_TABLE_COLUMNS = 20_000  # a wide table has one for each item
MAX_TABLE_CELLS = 50_000_000
MAX_DATES_BYTES = 1 << 18  # release dates in YAML, which parses slowly; room for 5,000 agents
MAX_BOOTSTRAP_DRAWS = 100_000
MAX_HISTORY_CELLS = 10_000_000  # agents × items in a score's history, and columns × items
MAX_PREDICTORS = 200  # of a score study
MAX_CANDIDATES = 500  # of a selection, which sets each against every other
MAX_SUITE_RUNS = 1_000_000  # in a full run of a horizon study's suite
MAX_REPLY_BYTES = 8 * 2**20  # of an HTTP response or a command's output
MAX_CONTRAST_BANDS = 200
MAX_ELICITATION_CELLS = 100_000  # elicitations × tasks
MAX_TEXT_LEVELS = 64  # of one axis of a surface; each adds a term to the model
MAX_LAW_TERMS = 200  # of a forecast's law, with one for each text level
MAX_SLICE_POINTS = 201  # along each side of a slice through a surface
MAX_REGION_CHARACTERS = 1_000  # of one constraint or forbidden region

MAX_SPEC_BYTES = 4 << 20
MAX_SERIES_POINTS = 500  # each is compared with every other on its line
MAX_FIT_GROUPS = 100  # models and prompts that `fit` estimates apart, in one table
MAX_FIT_LEVELS = 100  # of an axis of text that `fit` reads from a table
MAX_EVIDENCE_BYTES = 256 * 2**20  # a file of a validity tool's JSON

MAX_REQUEST_BYTES = 1 << 16  # of a request to the server; a `tell` may have MAX_REPLY_BYTES
MAX_TRIALS_PER_REQUEST = 1_000  # asked for, or read in one page
MAX_COMPARED_STUDIES = 50  # on one of the server's pages
