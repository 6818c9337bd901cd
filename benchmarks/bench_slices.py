"""`slices` against sliceline and pysubgroup. One thread each.

pysubgroup needs NumPy 1, so the peers run in another environment:
    python benchmarks/bench_slices.py [PYTHON_WITH_THE_PEERS]
"""

from measuring import peak_megabytes, report, seconds

# isort: split
import argparse
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

ROWS, COLUMNS = 1_000_000, 20
CAP_SECONDS, CAP_BYTES = 60, 6 * 2**30


def data(kind):
    """Errors at 0.2, and at 0.5 in a slice on the first two columns."""
    rng = np.random.default_rng(0)
    if kind == "numeric":
        features = rng.random((COLUMNS, ROWS)).T
        planted = (features[:, 0] < 0.2) & (features[:, 1] < 0.2)
    else:
        features = rng.integers(5, size=(COLUMNS, ROWS), dtype=np.int8).T
        planted = (features[:, 0] == 1) & (features[:, 1] == 2)
    return features, (rng.random(ROWS) < np.where(planted, 0.5, 0.2)).astype(float)


def rademacher():
    from rademacher.tasks.slices.api import slices

    return lambda features, errors: slices(errors, features, better="lower").findings[0].rule


def sliceline():
    from sliceline.slicefinder import Slicefinder

    def search(features, errors):
        if features.dtype.kind == "f":  # It takes only categories.
            features = (features * 5).astype(np.int8)
        finder = Slicefinder(alpha=0.95, k=1, max_l=2, min_sup=10, verbose=False)
        return finder.fit(features, errors).top_slices_[:, :2].tolist()

    return search


def pysubgroup():
    import pandas as pd
    import pysubgroup as ps

    def search(features, errors):
        frame = pd.DataFrame(features).add_prefix("x").assign(error=errors > 0)
        selectors = ps.create_selectors(frame, nbins=5, ignore=["error"])
        target, quality = ps.BinaryTarget("error", True), ps.StandardQF(0.5)
        task = ps.SubgroupDiscoveryTask(
            frame, target, selectors, result_set_size=1, depth=2, qf=quality
        )
        return ps.Apriori(use_numba=False).execute(task).to_dataframe().subgroup[0]

    return search


TOOLS = {tool.__name__: tool for tool in (rademacher, sliceline, pysubgroup)}


def measure(tool, kind):
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    search, sample, found = TOOLS[tool](), data(kind), []
    time = seconds(lambda: found.append(search(*sample)), repeats=1)
    print(f"{time:.1f} s, {peak_megabytes():.0f} MB, {found[0]}")


def compare(python, tool, kind):
    command = [python, __file__, "--measure", tool, kind]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode < 0:
        outcome = f"stopped by signal {-run.returncode} (the cap is {CAP_SECONDS} s of CPU)"
    else:
        outcome = (run.stderr if run.returncode else run.stdout).strip().splitlines()[-1]
    report(f"{ROWS:,} x {COLUMNS}, {kind}: {tool}", outcome)


def error_rates(trials=200):
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from planted_slices import losses, noise, slices, times_found

    for binary in (True, False):
        scores = "0/1" if binary else "continuous"
        for kind in ("levels", "numeric"):
            rng, means = np.random.default_rng(0), np.full(1000, 0.2)
            samples = ((losses(rng, means, binary), noise(rng, kind, 1000)) for _ in range(trials))
            false = sum(
                bool(slices(*sample, better="lower", bounds=(0, 1)).findings) for sample in samples
            )
            report(f"{scores}, noise, {kind}: any finding", f"{false} of {trials}")
        for kind in ("levels", "tail", "corner"):
            found = times_found(kind, binary, trials)
            report(f"{scores}, planted, {kind}: found", f"{found} of {trials}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="?", help="a Python that has sliceline and pysubgroup")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--rates", action="store_true", help="count false and true findings")
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
        sys.exit()
    if arguments.rates:
        error_rates()
        sys.exit()
    if arguments.peers is None:
        print("Skipped sliceline and pysubgroup: name a Python that has them.")
    for kind in ("categorical", "numeric"):
        compare(sys.executable, "rademacher", kind)
        for peer in ("sliceline", "pysubgroup") if arguments.peers else ():
            compare(arguments.peers, peer, kind)
