"""Reads an outcome from a finished attempt."""

from collections.abc import Collection, Sequence
from typing import Any

from harbor.models.trial.result import TrialResult

from adaptive.core.trial import Flag, Outcome
from adaptive.integrations.harness.scale import Scale, unscored
from adaptive.readers.logs.harbor import REWARD, logged_run

_FLAGS: dict[str, Flag] = {
    "AgentTimeoutError": "timeout",
    "AgentSafetyRefusalError": "refused",
    "ContentPolicyViolationError": "refused",
    "ContextLengthExceededError": "cut_off",
    "ContextWindowExceededError": "cut_off",
    "OutputLengthExceededError": "cut_off",
    "OutputTokenExceededError": "cut_off",
}
# Errors that cannot depend on the outcome, though their words do not show it.
_OUTAGES = {
    "AgentAuthenticationError",
    "ApiConnectionClosedError",
    "ApiProviderResourceNotFoundError",
    "ApiUsageLimitError",
    "AuthenticationError",
    "ModelNotFoundError",
    "NotFoundError",
    "PermissionDeniedError",
}
_PATIENCE = 10  # attempts that may lack the chosen reward before it is taken for a misspelling


class RewardRule(Scale):
    """A grade is an attempt's rewards by key, and `formula` names the one that counts."""

    def scaled(self, grade: dict[str, float]) -> dict[str, Any]:
        key = self.formula or (next(iter(grade)) if len(grade) == 1 else REWARD)
        if not (key in grade or self.formula):
            return unscored(_lacking("an attempt has no", key, grade))
        others = {name: each for name, each in grade.items() if name != key and 0 <= each <= 1}
        return super().scaled(grade.get(key, 0)) | {"scores": others}  # Harbor's 0 for no key

    def doubt(self, grades: Sequence[Collection[str]], *, final: bool) -> str | None:
        """Why a dataset's grades, all of them if `final`, leave open which reward counts."""
        keys = sorted({key for grade in grades for key in grade})
        if not self.formula:
            is_mixed = len(keys) > 1 and not all(REWARD in grade for grade in grades)
            return _lacking("an attempt has no", REWARD, keys) if is_mixed else None
        if keys and self.formula not in keys and (final or len(grades) >= _PATIENCE):
            return _lacking("no attempt has the", self.formula, keys)
        return None


def _lacking(which: str, key: str, keys: Collection[str]) -> str:
    return (
        f"{which} reward {key!r} (there are {', '.join(map(repr, keys))}). "
        "Name the one that counts with --scorer KEY, and an attempt without it scores 0"
    )


def cost_of(result: TrialResult, unit: str) -> float | None:
    """An error with no usage is taken to have come before any call of the model."""
    if unit == "seconds":
        return _seconds(result)
    sent, _, received, dollars = result.compute_token_cost_totals()
    if sent is None and received is None and dollars is None:
        return None if result.reward_valid else 0
    return dollars if unit == "dollars" else ((sent or 0) + (received or 0)) or None


def has_started(result: TrialResult) -> bool:
    """Whether the agent began its work."""
    return any(part.agent_execution for part in (result, *(result.step_results or ())))


def _seconds(result: TrialResult) -> float | None:
    start, end = result.started_at, result.finished_at
    return max((end - start).total_seconds(), 0) if start and end else None


def outcome_of(result: TrialResult, rule: Scale, unit: str) -> Outcome:
    """An error before the agent ran, as in building its environment, cannot hide an outcome."""
    run = logged_run(result.model_dump(mode="json"))
    raised = [each.exception_type for each in result.recorded_exceptions()]
    fields: dict[str, Any]
    if run.error:
        outage = not has_started(result) or not _OUTAGES.isdisjoint(raised)
        fields = {"error": run.error, "ignorable": outage or None}
    else:
        flag = next(filter(None, map(_FLAGS.get, raised)), None)
        fields = {"flag": flag, "fingerprint": result.agent_info.version} | rule.scaled(run.scores)
    sent, _, received, _ = result.compute_token_cost_totals()
    return Outcome(
        **fields,
        cost=cost_of(result, unit),
        seconds=_seconds(result),
        usage={"input": sent or 0, "output": received or 0},
        data={
            "transcript": f"{result.config.trials_dir.name}/{result.trial_name}",
            "attempt": result.trial_name,
            "uuid": run.uuid,
            "item_hash": run.content,
            "grade": run.scores or None,
        },
    )
