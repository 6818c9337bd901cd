"""`select` against arch's model confidence set, and how it scales. One thread each."""

from measuring import in_fresh_process, peak_megabytes, report, seconds

# isort: split
import numpy as np

import rademacher as rd


def table(n, count, binary):
    """Candidates of similar skill, which find the same examples hard."""
    rng = np.random.default_rng(0)
    ability = rng.normal(size=(n, count))
    ability *= 0.5
    ability += rng.normal(size=(n, 1)) + np.linspace(0.8, 1.0, count)
    return (ability > 0).astype(float) if binary else 1 / (1 + np.exp(-ability))


def large_job(binary):
    scores = table(5000, 5000, binary)
    return seconds(lambda: rd.select(scores), repeats=1), peak_megabytes()


def compare(binary):
    from arch.bootstrap import MCS

    kind = "0/1" if binary else "continuous"
    scores, tall = table(10_000, 200, binary), table(100_000, 200, binary)
    ours = seconds(lambda: rd.select(scores))
    peer = MCS(1 - scores, size=0.05, reps=1000, block_size=1, method="R", seed=0)
    theirs = seconds(peer.compute, repeats=1)
    report(f"{kind}, 10,000 x 200: select", f"{ours:.3f} s")
    report(f"{kind}, 10,000 x 200: MCS", f"{theirs:.1f} s, {theirs / ours:.0f} times as long")
    growth = seconds(lambda: rd.select(tall)) / ours
    report(f"{kind}, ten times the rows", f"{growth:.1f} times as long")
    adaptive = seconds(lambda: rd.select(scores, method="adaptive"))
    growth = seconds(lambda: rd.select(tall, method="adaptive")) / adaptive
    report(f"{kind}, adaptive", f"{adaptive:.3f} s, MCS {theirs / adaptive:.0f} times as long")
    report(f"{kind}, adaptive, ten times the rows", f"{growth:.1f} times as long")


if __name__ == "__main__":
    for binary in (True, False):
        time, memory = in_fresh_process(large_job, binary)
        report(
            f"5,000 x 5,000, {'0/1' if binary else 'continuous'}", f"{time:.1f} s, {memory:.0f} MB"
        )
    for binary in (True, False):
        compare(binary)
