"""The usual names of the column that plays each role, the preferred one first."""

from itertools import chain

# Beside one of these ids, a column `task` names the benchmark.
WITHIN_TASK = ("instance_id", "example_id", "doc_id")
ROLES = {
    "agent": ("alias", "agent", "model", "model_name", "model_id", "subject"),
    "task": ("item", "item_id", "task_id", "sample_id", *WITHIN_TASK, "task", "id"),
    "family": ("task_family", "family"),
    "minutes": ("human_minutes", "minutes"),
    # METR's files have both of the first two, and there `score` is raw and can exceed 1.
    "score": (
        "score_binarized", "score", "correct", "success", "passed", "outcome", "score_cont",
        "is_correct", "is_resolved", "resolved", "reward",
    ),
    "cost": ("cost", "expected_cost"),
    "release_date": ("release_date",),
    "runs": ("runs",),
}  # fmt: skip
NAMES = (*chain.from_iterable(ROLES.values()),)
# These as often name a topic or a kind of task, so they serve only where the role must be filled.
AMBIGUOUS = ("subject", "task")
# The columns that tell one item's runs apart.
OF_ATTEMPTS = ("attempt", "run", "run_id", "epoch", "trial", "repeat", "seed", "error")
# What a run cost, with the unit that the name implies.
RUN_COSTS = {"cost": "", "total_tokens": "tokens", "generation_cost": "dollars"}
# The columns in which a log, a journal or an export says what each run is, by the field of `Runs`.
ABOUT = {
    "run": ("run_id", "uuid"),
    "content": ("item_hash", "doc_hash", "task_checksum", "sample_hash"),
    "cluster": ("item_cluster",),
    "stratum": ("item_stratum",),
    "reducer": ("epochs_reducer",),
    "metric": ("eval_metric",),
    "benchmark": ("eval_name",),
    "version": ("task_version",),
    "settings": ("eval_settings",),
    "error": ("error",),
}
# Those of the study that chose a run: its kind, and the figures of its `StudyEstimate`.
CHOSEN_BY = (
    "chosen_by", "study_score", "study_low", "study_high", "study_confidence", "study_trials",
    "study_full_run",
)  # fmt: skip
# Rows that differ in one of these columns, or in their agent, are different measurements.
PROMPTS = (
    "prompt", "prompt_variant", "prompt_name", "prompt_id", "system_prompt", "template", "variant",
    "wording", "temperature", "reasoning_effort", "scaffold",
)  # fmt: skip

# The columns of a table of counts. The loose names of the total often mean something else.
TOTALS = (
    "n_trials", "num_trials", "number_of_trials", "trials", "total_trials", "trial_count",
    "n_total", "num_total", "n_runs", "num_runs", "n_attempts", "num_attempts",
)  # fmt: skip
LOOSE_TOTALS = ("total", "n", "count", "attempts", "n_samples", "num_samples", "samples")
SUCCESSES = (
    "correct", "n_correct", "num_correct", "successes", "n_successes", "n_success", "success",
    "passed", "n_passed", "passes", "solved", "resolved", "hits", "wins", "n_yes", "k",
    "number_correct", "correct_count", "num_successes", "num_passed", "n_solved", "n_hits", "yes",
)  # fmt: skip
FAILURES = (
    "incorrect", "n_incorrect", "num_incorrect", "failures", "n_failures", "failed", "n_failed",
    "wrong", "n_wrong", "misses", "n_no", "no",
)  # fmt: skip
PERCENTAGES = ("percent_correct", "pct_correct", "percentage_correct", "%_correct", "percent")
PROPORTIONS = (
    "proportion", "proportion_correct", "prop_correct", "p_correct", *PERCENTAGES, "accuracy",
    "acc", "success_rate", "pass_rate", "rate", "mean_score", "prop", "p",
)  # fmt: skip
# The columns of a wide table that sum up the others.
MARGINS = ("mean", "average", "avg", "total", "sum", "overall", "accuracy", "rank")
