"""Runs a study's trials as Harbor's attempts."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from harbor.models.trial.config import TrialConfig
from harbor.models.trial.result import TrialResult
from harbor.trial.hooks import TrialHookEvent
from harbor.trial.queue import TrialQueue

from adaptive.core.errors import InputError
from adaptive.core.trial import Outcome, Trial
from adaptive.integrations.harbor.folder import JobFolder, is_cancelled
from adaptive.integrations.harbor.outcomes import RewardRule, cost_of, has_started, outcome_of
from adaptive.integrations.harness.driver import Driver
from adaptive.integrations.harness.history import LoggedHistory
from adaptive.integrations.harness.part import Part
from adaptive.integrations.harness.plan import Plan
from adaptive.integrations.harness.scale import detail
from adaptive.readers.logs.harbor import ADHOC, only_reward
from adaptive.study.study import Study


@dataclass(kw_only=True)
class DatasetPart(Part):
    """A dataset under one model. `attempts` has the planned one of each task, by its name."""

    model: str | None
    attempts: Mapping[str, TrialConfig]
    rule: RewardRule

    def history(self, own: Collection[object] = ()) -> LoggedHistory:
        """A checksum covers the whole task, so it holds under any name of the dataset."""
        return replace(super().history(own), any_title=True)


class Attempts:
    """Keeps as many attempts in flight as the job allows."""

    def __init__(
        self,
        study: Study,
        driver: Driver,
        plan: Plan,
        parts: Mapping[str, DatasetPart],
        folder: JobFolder,
        note: Callable[[str], None],
    ) -> None:
        self._study, self._driver, self._plan, self._parts = study, driver, plan, parts
        self._folder, self._config, self._note = folder, folder.plan.config, note
        self._flying: dict[str, Trial] = {}  # by the attempt's name
        self._queue = TrialQueue(self._config.n_concurrent_trials, self._config.retry)
        self._queue.on_trial_started(self._started).on_trial_ended(self._ended)
        told = {detail(outcome, "uuid") for _, outcome, _ in study.records}
        self._untold: dict[object, list[TrialResult]] = defaultdict(list)
        for each in folder.results.values():
            if str(each.id) not in told and not is_cancelled(each):
                key = each.source or ADHOC, each.config.agent.model_name, each.task_name
                self._untold[key].append(each)

    def _task(self, trial: Trial) -> tuple[DatasetPart, str]:
        assert trial.item
        part = self._parts[self._plan.route(trial)]
        return part, trial.item.id.removeprefix(part.prefix)

    def _recover(self, trial: Trial) -> bool:
        """Tell the trial a result that is on disk but not in the journal, if there is one."""
        part, task = self._task(trial)
        if not (found := self._untold[part.title, part.model, task]):
            return False
        self._folder.add(result := found.pop(0))
        self._note(f"recovered {result.trial_name} from the job folder")
        self._tell(trial, result)
        return True

    def _tell(self, trial: Trial, result: TrialResult) -> Outcome:
        part, _ = self._task(trial)
        self._driver.tell(trial, outcome := outcome_of(result, part.rule, part.request.cost))
        self._check_rewards(final=False)
        return outcome

    def _check_rewards(self, *, final: bool) -> None:
        grades = defaultdict(list)
        for trial, outcome, _ in self._study.records:
            if grade := detail(outcome, "grade"):
                part, _ = self._task(trial)
                grades[part.title].append(grade)
        for part in self._parts.values():
            if doubt := part.rule.doubt(grades[part.title], final=final):
                self._driver.disown(doubt)
            elif final and not part.rule.formula and (note := only_reward(grades[part.title])):
                self._note(note)

    async def _started(self, event: TrialHookEvent) -> None:
        self._folder.scrub(event.trial_name)
        part, task = self._task(trial := self._flying[event.trial_name])
        if earlier := self._folder.results.pop(event.trial_name, None):  # deleted for a retry
            self._study.charge(trial, cost_of(earlier, part.request.cost))
        if not event.result.task_checksum.startswith(part.contents[task]):
            raise InputError("its files have changed since the job began")

    async def _ended(self, event: TrialHookEvent) -> None:
        self._folder.add(event.result)

    async def _attempt(self, trial: Trial) -> None:
        """However the attempt ends, the study hears of whatever Harbor wrote."""
        part, task = self._task(trial)
        config = self._folder.new_attempt(part.attempts[task])
        self._flying[config.trial_name] = trial
        try:
            await self._queue.submit(config)
        except Exception as error:  # as for an environment that cannot host the task
            way_on = f"To go on without it, give -x {task} --journal {self._study.journal}"
            self._folder.scrub(config.trial_name)
            self._study.halt("errors", f"Harbor cannot run {task}: {error}. {way_on}")
        finally:
            result = self._folder.results.get(config.trial_name)
            if result and not is_cancelled(result):
                told = self._tell(trial, result)
                if not self._config.quiet:
                    said = f"error: {told.error}" if told.score is None else f"{told.score:g}"
                    self._note(f"{result.trial_name}: {said:.200}")
            else:
                if cost := result and cost_of(result, part.request.cost):
                    self._study.charge(trial, cost)
                self._study.release(trial, lost=bool(result and has_started(result) and not cost))

    def _summarise(self, *, finished: bool) -> None:
        result = json.loads(self._study.result().model_dump_json())
        studies = defaultdict[str, dict[str, object]](dict)
        for name, part in self._parts.items():
            studies[part.title][part.model or ""] = self._plan.shown(result, name)
        self._folder.summarise(studies, finished=finished)

    async def run(self) -> None:
        """At Ctrl-C, Harbor cancels the attempts in flight and stops their environments."""
        flying: set[asyncio.Task[None]] = set()
        try:
            self._check_rewards(final=False)
            for trial, _ in self._study.unfinished:
                self._recover(trial)
            while True:
                while len(flying) < self._config.n_concurrent_trials:
                    if not (asked := self._driver.ask()):
                        break
                    if not self._recover(asked):
                        flying.add(asyncio.create_task(self._attempt(asked)))
                if not flying:
                    break
                self._summarise(finished=False)
                done, flying = await asyncio.wait(flying, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*done)
            self._check_rewards(final=True)
        finally:
            for task in flying:
                task.cancel()
            await asyncio.gather(*flying, return_exceptions=True)
            if not self._study.done:
                self._study.halt("interrupted")
            self._summarise(finished=True)
