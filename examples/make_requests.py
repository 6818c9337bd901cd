"""Write requests.csv: made-up traffic, for the examples of `cdf` and `threshold`."""

import csv
from pathlib import Path

import numpy as np


def main():
    rng = np.random.default_rng(0)
    with Path(__file__).with_name("requests.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["region", "latency_ms", "error", "risk", "fraud"])
        for region in rng.choice(["east", "west", "south"], 1200, p=[0.55, 0.35, 0.1]):
            failed, fraud = rng.random() < 0.03, rng.random() < 0.2
            latency = 0 if failed else round(rng.lognormal(5 + 0.3 * (region == "south"), 0.4))
            risk = 1 / (1 + np.exp(-rng.normal(1.5 if fraud else -1.5)))
            writer.writerow([region, latency, "timeout" * failed, round(risk, 3), int(fraud)])


if __name__ == "__main__":
    main()
