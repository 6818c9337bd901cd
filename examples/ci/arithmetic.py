"""An Inspect task that runs offline: generated questions, and two versions of a rule-based solver.

No language model is involved. Version 2 learns to read "1,250" as one number, and by mistake
starts to round quotients down. This is how the logs beside this file were written:

    inspect eval arithmetic.py -T version=1 --model none --log-dir main
    inspect eval arithmetic.py -T version=2 --model none --log-dir pr
    python ../shrink_logs.py
"""

import operator
import random
import re

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import exact
from inspect_ai.solver import solver

TOPICS = {
    "addition": ("plus", operator.add),
    "subtraction": ("minus", operator.sub),
    "multiplication": ("times", operator.mul),
    "division": ("over", operator.truediv),
}


def questions(count=400):
    """Draw each question independently, and the same ones in every run."""
    rng = random.Random(0)
    for number in range(1, count + 1):
        topic = rng.choice(list(TOPICS))
        word, operation = TOPICS[topic]
        left, right = rng.randint(1, 1400), rng.randint(2, 12)
        if topic == "division":
            left, right = rng.randint(1, 80) * 4 + rng.choice([0, 0, 0, 2]), 4
        yield Sample(
            id=f"q{number}",
            input=f"What is {left:,} {word} {right}?",
            target=f"{operation(left, right):g}",
            metadata={"topic": topic},
        )


@solver
def rules(version):
    operations = dict(TOPICS.values())
    if version == 2:
        operations["over"] = operator.floordiv
    digits = r"[\d,]+" if version == 2 else r"\d+"

    async def solve(state, generate):
        left, word, right = re.search(rf"({digits}) (\w+) (\d+)", state.input_text).groups()
        answer = operations[word](int(left.replace(",", "")), int(right))
        state.output = ModelOutput.from_content("rules", f"{answer:g}")
        return state

    return solve


@task
def arithmetic(version=2):
    return Task(dataset=list(questions()), solver=rules(version), scorer=exact())
