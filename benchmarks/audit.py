"""Check every method of every command against known truths.

docs/evidence/audit.md explains the table.
"""

from measuring import report

# isort: split
import argparse
import csv
import sys
import time
from importlib import import_module

from auditing.judging import broken, describe, table, toothless

TOPICS = (
    *("select", "adaptive", "picks", "ratios", "strata", "auc", "judge", "counts", "bootstrap"),
    *("tries", "ranks", "cost", "arena", "compare", "wins_and_shares", "worse", "quantile_gap"),
    *("arms", "suite", "race", "watch", "seal", "plan", "cdf", "queues", "threshold", "slices"),
    *("rules", "complexity", "growth", "local", "model", "folds", "pac_bayes", "faults"),
    "clusters",
)


def publish(cells, output=None):
    """Print the table and the verdict, and return the exit status. `output` gets a CSV copy."""
    rows = table(cells)
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", end="\n\n")
    if output is not None:
        with open(output, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
    failures = broken(cells)
    for cell in failures:
        print(f"FAILED: {cell.command}, {cell.statement}, {cell.method}: {describe(cell)}")
    passing = toothless(cells)
    for command, statement, method in passing:
        print(f"FAILED: the control did not fail: {command}, {statement}, {method}")
    proved = [cell for cell in cells if cell.label == "proved"]
    exact = sum(cell.trials is None for cell in proved)
    report("Cells of proved methods", f"{len(proved)}, of which {exact} exact")
    report("Significantly above delta", len(failures))
    report("Controls that did not fail", len(passing))
    return 1 if failures or passing else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few trials, and no peers")
    parser.add_argument("--output", help="also write the table to this CSV file")
    parser.add_argument("topics", nargs="*", metavar="topic", help=f"any of {', '.join(TOPICS)}")
    asked = parser.parse_args()
    if unknown := [topic for topic in asked.topics if topic not in TOPICS]:
        parser.error(f"no topic is named {unknown[0]}. Choose from {', '.join(TOPICS)}.")
    cells = []
    for topic in dict.fromkeys(asked.topics or TOPICS):
        cells += import_module(f"auditing.{topic}").cells(asked.quick)
        print(f"{topic}: done at {time.process_time():.0f} s of CPU", file=sys.stderr)
    sys.exit(publish(cells, asked.output))
