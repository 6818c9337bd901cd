"""The verdict on measured cells, and their table."""

from collections import defaultdict

from scipy import stats

FALSE_ALARM = 0.01
_ROUNDING = 1e-9


def broken(cells):
    """Return the cells where a proved method misses more than delta."""
    return [cell for cell in _above_delta(cells) if cell.label == "proved"]


def toothless(cells):
    """Return the command, statement and method of each control that fails on none of its cases."""

    def controls(among):
        return {(c.command, c.statement, c.method) for c in among if c.label == "control"}

    return sorted(controls(cells) - controls(_above_delta(cells)))


def _above_delta(cells):
    """Return the cells that miss more than delta, by one test for proved methods and controls.

    The simulated cells of proved methods share one chance of a false alarm. Exact ones need none.
    """
    simulated = sum(cell.trials is not None and cell.label == "proved" for cell in cells)
    level = FALSE_ALARM / max(simulated, 1)

    def is_above(cell):
        if cell.trials is not None:
            return stats.binom.sf(_misses(cell) - 1, cell.trials, cell.delta) < level
        # Samples that were not tried count against a proved method, and never for a control.
        unseen = cell.untried if cell.label == "proved" else 0.0
        return cell.rate + unseen > cell.delta * (1 + _ROUNDING)

    return list(filter(is_above, cells))


def describe(cell):
    return f"{cell.case}, delta {cell.delta:g}: {_rate(cell)}"


def table(cells):
    """Return a header, and a row for each statement of each method, at its worst case."""
    groups = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        groups[cell.command, cell.statement][cell.method, cell.label].append(cell)
    rows = [["Statement", "Method", "Label", "Worst case", "delta", "Miss rate", "Slack"]]
    for (command, statement), methods in groups.items():
        for (method, label), own in methods.items():
            worst = max(own, key=lambda cell: (cell.rate / cell.delta, cell.trials or 0))
            slack = next((_figure(cell.slack) for cell in own if cell.slack is not None), "")
            row = f"{command}: {statement}", method, label, worst.case, f"{worst.delta:g}"
            rows.append([*row, _rate(worst), slack])
    return rows


def _misses(cell):
    return round(cell.rate * cell.trials)


def _rate(cell):
    if cell.trials is None:
        rest = f" but for untried samples of chance {cell.untried:.0e}" if cell.untried else ""
        return f"{cell.rate:.3g}, exact{rest}"
    low, high = stats.binomtest(_misses(cell), cell.trials).proportion_ci()
    return f"{_misses(cell)}/{cell.trials} ({low:.3f} to {high:.3f})"


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3f}"
