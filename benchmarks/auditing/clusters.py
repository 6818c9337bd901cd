"""`select` on rows that come in clusters, which a spare column names, and on independent rows.

Run alone, it prints how often the checks of independence refuse each kind of sample.
"""

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

DELTA, ACCURACY, TRIALS = 0.05, 0.7, 500
# A refusal of independent rows is a miss, and this share of them is allowed.
FALSE_ALARMS = 0.02


def passages(count, correlation, sizes=(3, 17)):
    """Return a way to draw passages' questions, whose scores have this correlation within one."""

    def draw(rng):
        passage = np.repeat(np.arange(count), rng.integers(*sizes, size=count, endpoint=True))
        chances = np.full(count, ACCURACY)
        if correlation:
            weight = 1 / correlation - 1
            chances = rng.beta(ACCURACY * weight, (1 - ACCURACY) * weight, count)
        right = rng.random(len(passage)) < chances[passage]
        return {"id": np.arange(len(passage)), "passage_id": passage, "model": right}

    return draw


def floor(table, delta, **options):
    """Return the floor, or None if the table is refused."""
    try:
        return rd.select(table, delta=delta, **options).best.bound
    except rd.InputError:
        return None


def as_asked(table, delta, seed):
    """Return the floor over rows, or over groups if that is what the refusal asks for."""
    bound = floor(table, delta)
    return floor(table, delta, group="passage_id") if bound is None else bound


def insisting(table, delta, seed):
    return floor(table, delta, allow_repeats=True)


def is_refused(table, delta, seed):
    return floor(table, DELTA) is None


def cells(quick):
    name = "100 passages of 3 to 17 rows, correlation 0.3"
    related = simulated(name, DELTA, passages(100, 0.3), ACCURACY, TRIALS, quick, fewest=60)
    name = "independent rows of 100 passages"
    honest = simulated(name, FALSE_ALARMS, passages(100, 0), None, TRIALS, quick)
    methods = [
        Method("refused, then grouped", as_asked),
        Method("every row counts", insisting, "control"),
    ]
    check = [Method("the check", is_refused, "approximate")]
    return [
        *measure("guards", methods, [related], lambda low, p: {"clustered rows": (low > p, 0)}),
        *measure("guards", check, [honest], lambda alarm, _: {"false alarms": (alarm, 0)}),
    ]


def renamed(draw):
    """Return a way to draw the same passages, under a name that does not say they are a sample."""

    def draw_renamed(rng):
        table = draw(rng)
        passage = table.pop("passage_id")
        return {**table, "story": np.char.add("s", passage.astype(str))}

    return draw_renamed


def first_rows_judged(rng):
    right = rng.random(1000) < ACCURACY
    judge = rng.random(1000) < np.where(right, 0.95, 0.4)
    return {"human": np.where(np.arange(1000) < 100, right, np.nan), "judge": judge}


def print_refusals():
    judged = {"score": "human", "proxy": "judge"}
    kinds = {
        "100 passages, independent": (passages(100, 0), {}),
        "15 passages, independent": (passages(15, 0), {}),
        "8 passages of 10, independent": (passages(8, 0, (10, 10)), {}),
        "100 passages, correlation 0.03": (passages(100, 0.03), {}),
        "100 passages, correlation 0.1": (passages(100, 0.1), {}),
        "15 passages, correlation 0.1": (passages(15, 0.1), {}),
        "30 passages of 64, correlation 0.1": (passages(30, 0.1, (64, 64)), {}),
        "8 passages of 10, correlation 0.6": (passages(8, 0.6, (10, 10)), {}),
        "30 stories of 64, correlation 0.1": (renamed(passages(30, 0.1, (64, 64))), {}),
        "1,000 scores to two decimals": (lambda rng: rng.beta(7, 3, (1000, 1)).round(2), {}),
        "the first 100 of 1,000 shuffled rows labelled": (first_rows_judged, judged),
    }
    for name, (draw, options) in kinds.items():
        samples = simulated(name, DELTA, draw, ACCURACY, TRIALS, quick=False).samples
        floors = [floor(sample, DELTA, **options) for sample in samples]
        missed = sum(each is not None and each > ACCURACY for each in floors)
        print(f"{name}: of {TRIALS:,}, {floors.count(None)} refused, {missed} passed and missed")


if __name__ == "__main__":
    print_refusals()
