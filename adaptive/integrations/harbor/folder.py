"""The job folder of a study, as Harbor's own tools expect it."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from harbor.job_plan import JobPlan
from harbor.models.job.result import JobResult, JobStats
from harbor.models.trial.config import TrialConfig
from harbor.models.trial.paths import TrialPaths
from harbor.models.trial.result import TrialResult
from pydantic import ValidationError

from adaptive.core.redaction import redact
from adaptive.readers.logs.harbor import CANCELLED, RESULT_FILE, STUDY_FILE

_CONFIG_FILE, _LOCK_FILE = "config.json", "lock.json"


def is_cancelled(result: TrialResult) -> bool:
    return any(each.exception_type == CANCELLED for each in result.recorded_exceptions())


def _write(path: Path, document: Any) -> None:
    """Without keys, and whole or not at all."""
    draft = path.with_name(f".{path.name}")
    draft.write_text(json.dumps(redact(document), indent=4))
    draft.replace(path)


class JobFolder:
    """`plan` is that of the full job, and `results` has the attempts on disk, by name."""

    def __init__(self, plan: JobPlan, path: Path, job_id: UUID) -> None:
        self.plan, self.path, self._began = plan, path, datetime.now().astimezone()
        plan.id, plan.config.jobs_dir, plan.config.job_name = job_id, path.parent, path.name
        self.results: dict[str, TrialResult] = {}
        for attempt in sorted(path.glob("*/")):
            try:
                text = (attempt / RESULT_FILE).read_bytes()
                self.results[attempt.name] = TrialResult.model_validate_json(text)
            except (FileNotFoundError, ValidationError):  # it was killed
                self.scrub(attempt.name)
        path.mkdir(parents=True, exist_ok=True)
        _write(path / _CONFIG_FILE, plan.config.model_dump(mode="json"))
        _write(path / _LOCK_FILE, plan.job_lock.model_dump(mode="json", exclude_none=True))

    def new_attempt(self, planned: TrialConfig) -> TrialConfig:
        own = {"trial_name": "", "trials_dir": self.path, "job_id": self.plan.id}  # Harbor names it
        return TrialConfig(**dict(planned.model_copy(deep=True)) | own)

    def add(self, result: TrialResult) -> None:
        self.results[result.trial_name] = result
        self.scrub(result.trial_name)

    def scrub(self, attempt: str) -> None:
        """Harbor leaves a key that is among the kwargs in its records of an attempt."""
        own = TrialPaths(self.path / attempt)
        for file in own.result_path, own.config_path, own.lock_path:
            with suppress(FileNotFoundError, ValueError):  # there is none yet, or a kill cut it
                if redact(document := json.loads(file.read_bytes())) != document:
                    _write(file, document)
        for file in filter(Path.is_file, (own.exception_message_path, own.log_path)):
            file.write_text(redact(file.read_text(errors="replace")))

    def summarise(self, studies: Mapping[str, Any], *, finished: bool) -> None:
        """Harbor's metrics over chosen tasks would mislead, so only a full run has them."""
        results, size = list(self.results.values()), len(self.plan.trial_configs)
        runs = Counter(
            (r.source, r.task_name, r.config.agent.model_name)
            for r in results
            if not is_cancelled(r)
        )
        attempts = self.plan.config.n_attempts
        if finished and sum(min(count, attempts) for count in runs.values()) == size:
            stats = self.plan.aggregate_stats(results)
        else:
            stats = JobStats.from_trial_results(results, n_total_trials=size)
        now = datetime.now().astimezone()
        job = JobResult(
            id=self.plan.id,
            started_at=min([self._began, *(r.started_at for r in results if r.started_at)]),
            updated_at=now,
            finished_at=now if finished else None,
            n_total_trials=size,
            stats=stats,
        )
        _write(self.path / STUDY_FILE, studies)
        _write(self.path / RESULT_FILE, job.model_dump(mode="json", exclude={"trial_results"}))
