"""Sets up the study of a Harbor job, and runs it."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

from harbor.cli.utils import run_async
from harbor.job_plan import JobPlan
from harbor.metrics.mean import Mean
from harbor.models.task.task import Task

from adaptive.core.errors import InputError
from adaptive.integrations.harbor.attempts import Attempts, DatasetPart
from adaptive.integrations.harbor.folder import JobFolder
from adaptive.integrations.harbor.identity import identity, settings_of, subject_name
from adaptive.integrations.harbor.launch import plan_job
from adaptive.integrations.harbor.outcomes import RewardRule
from adaptive.integrations.harness.driver import Driver
from adaptive.integrations.harness.plan import Plan
from adaptive.integrations.harness.request import EvalRequest, Evaluation, UsageError
from adaptive.readers.logs.harbor import ADHOC, DIGITS
from adaptive.study.study import Study

_NOTE = "harbor_job"


def evaluate(
    arguments: Sequence[str], request: EvalRequest, note: Callable[[str], None]
) -> Evaluation:
    """Run `harbor run ARGUMENTS` as a study. `note` is given what the user should know."""
    return run_async(_evaluate(arguments, request, note))


async def _evaluate(
    arguments: Sequence[str], request: EvalRequest, note: Callable[[str], None]
) -> Evaluation:
    job = await plan_job(arguments, request.models)
    plan = Plan(found := _parts(job, request), note)
    parts = {part.name: part for part in found}
    locks = {lock.agent.model_name: lock for lock in job.trial_locks}
    identities = {name: identity(part, locks[part.model]) for name, part in parts.items()}
    checksums = {
        name: {"content": content}
        for part in found
        for name, content in zip(part.ids, part.contents.values(), strict=True)
    }
    with plan.open(_journal(job, plan), checksums) as study:
        before, accept = study.identity.fingerprint, request.accept_changes
        driver = Driver(
            study, identities, checksums, lambda trial: parts[plan.route(trial)].rule, accept=accept
        )
        is_same = study.result().trials or before == study.identity.fingerprint
        folder = _folder(job, study, study.notes if is_same else ())
        await Attempts(study, driver, plan, parts, folder, note).run()
    return Evaluation(study, [str(folder.path)], plan.full_run)


def _parts(job: JobPlan, request: EvalRequest) -> list[DatasetPart]:
    datasets = defaultdict(list)
    for config in job.task_configs:
        task = Task(job.task_download_results[config.get_task_id()].path)
        datasets[config.source or ADHOC].append((task, config))
    request.check_count(len(datasets), "dataset")
    live, parts = request.live_reading, []
    rule = RewardRule(score_range=live.scale, pass_mark=live.pass_mark, formula=request.scorer)
    for title, tasks in datasets.items():
        _check_metric(title, job.metrics[title][0], request)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            contents = {task.name: task.checksum[:DIGITS] for task, _ in tasks}  # as results have
        if len(contents) < len(tasks):
            raise InputError(f"two tasks of {title} have the same name")
        for agent in job.config.agents:
            alone = job.config.model_copy(update={"agents": [agent], "n_attempts": 1})
            planned = job.build_trial_configs(alone, [own for _, own in tasks], job_id=job.id)
            part = DatasetPart(
                title=title,
                contents=contents,
                metadata=[task.config.metadata for task, _ in tasks],
                runs=job.config.n_attempts,
                column=request.scorer,
                rule=rule,
                request=request,
                name=str(agent.model_name) if request.candidates else "",
                model=agent.model_name,
                attempts=dict(zip(contents, planned, strict=True)),
            )
            parts.append(part)
    return parts


def _check_metric(title: str, metric: object, request: EvalRequest) -> None:
    if request.metric not in (None, "mean"):
        raise UsageError("--metric can only be mean; choose a reward with --scorer KEY")
    if not (isinstance(metric, Mean) or request.metric or request.key):
        raise InputError(
            f"the metric {type(metric).__name__} of {title} is not the mean of the rewards, so a "
            "part of the tasks cannot estimate it. To estimate the mean, give --metric mean"
        )


def _journal(job: JobPlan, plan: Plan) -> Path:
    config, first = job.config, job.trial_configs[0]
    chosen = {"version", "ref", "task_names", "exclude_task_names", "n_tasks"}

    def settings(parts: Sequence[DatasetPart]) -> dict[str, Any]:
        absent = {each.source for each in job.task_configs} - {part.title for part in parts}
        names = (each.path.resolve().name if each.path else each.name for each in config.datasets)
        datasets = (
            each for each, name in zip(config.datasets, names, strict=True) if name not in absent
        )
        return {
            "run": settings_of(first) | {"attempts": config.n_attempts},
            "datasets": [each.model_dump(include=chosen, exclude_none=True) for each in datasets],
            "tasks": [each.get_task_id().get_name() for each in config.tasks],
        }

    def subject(part: DatasetPart) -> str:
        return subject_name(next(iter(part.attempts.values())))

    return plan.journal(config.jobs_dir, subject, settings)


def _folder(job: JobPlan, study: Study, notes: Iterable[dict[str, Any]]) -> JobFolder:
    """The job that the journal's notes name. A new journal has a new job, so it measures afresh."""
    assert study.journal
    config, home = job.config, study.journal.parent
    if known := [each[_NOTE] for each in notes if _NOTE in each]:
        own = known[-1]
    else:
        named = "job_name" in config.model_fields_set
        path = config.jobs_dir / (config.job_name if named else f"{config.job_name}__{job.id!s:.4}")
        if path.exists() and any(path.iterdir()):
            raise InputError(f"{path} holds another job: give a new --job-name")
        own = {"path": os.path.relpath(path, home), "id": str(job.id)}
    if {_NOTE: own} not in study.notes:
        study.note({_NOTE: own})
    return JobFolder(job, Path(os.path.normpath(home / own["path"])), UUID(own["id"]))
