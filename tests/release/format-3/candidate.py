import random


def score(trial):
    if trial.id == 2:
        raise RuntimeError("the queue was full")
    return random.Random(trial.seed).random() < 1 - int(trial.item.id[1:]) / 20


def act(trial):
    minutes = next(iter(trial.context.values()))
    return random.Random(trial.seed).random() < 1 / (1 + minutes / 20)


def add(trial):
    if trial.id == 3:
        raise RuntimeError("it crashed")
    return random.Random(trial.seed).gauss(trial.context["digits"], 1) < 5
