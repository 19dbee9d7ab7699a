import random


def act(trial):
    minutes = next(iter(trial.context.values()))
    return random.Random(trial.seed).random() < 1 / (1 + minutes / 20)


def answer(messages):
    first, second = messages[-1]["content"].split(" + ")
    return str((int(first) + int(second)) % 10**4), 0.25


def judge(messages):
    truth, reply = messages[-1]["content"].split("|")
    return "yes" if truth == reply else "no"
