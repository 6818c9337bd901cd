"""A simultaneous band for a million points, against SciPy's pointwise interval."""

from measuring import report, seconds

# isort: split
import warnings

import numpy as np
from scipy import stats

import rademacher as rd

if __name__ == "__main__":
    x = np.random.default_rng(0).lognormal(size=10**6)
    rd.cdf_band(x[:100])
    # One run only, as a second would find the level in the cache.
    ours = seconds(lambda: rd.cdf_band(x), repeats=1)
    with warnings.catch_warnings(action="ignore"):
        theirs = seconds(lambda: stats.ecdf(x).cdf.confidence_interval(0.95))
    report(
        "1,000,000 points: band, ecdf", f"{ours:.1f} s, {theirs:.2f} s: {ours / theirs:.0f} times"
    )
