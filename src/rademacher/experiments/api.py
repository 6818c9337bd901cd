"""Running a simulation by its name."""

from importlib import import_module
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.core import checks
from rademacher.core.options import DEFAULT_DELTA
from rademacher.experiments import ExperimentName
from rademacher.experiments.figures import Experiment
from rademacher.experiments.settings import resolve


def experiment(
    name: ExperimentName, *, delta: float = DEFAULT_DELTA, rng: Rng = None, **settings: Any
) -> Experiment:
    """Run a simulation that sets a bound beside the gap that it bounds.

    Parameters
    ----------
    name : str
        "cdf", "lasso", "network", "dimension", "memorize", "random-labels" (which needs
        scikit-learn), "symmetrization", "bounds" or "fast-rates".
    delta : float
        The chance that a bound fails.
    rng : int or numpy.random.Generator, optional
        The seed. By default a built-in one, which the result records.
    **settings
        `n`, one sample size or several; `dimension`, the number of features; `radius`, the limit
        on the weights' norm; `width`, the hidden units in a layer; `sigma`, the deviation of the
        noise; `kind`, "thresholds" or "intervals"; and `repeats`, the samples at each size.
        An experiment refuses those that it has no use for, and names its own.

    Returns
    -------
    Experiment
        A table and its figure. It illustrates a bound and certifies nothing.

    Examples
    --------
    >>> import rademacher as rd
    >>> result = rd.experiment("symmetrization", n=[10, 100], repeats=50, rng=0)
    >>> [row["gap"] < row["bound"] for row in result.rows]
    [True, True]
    """
    checks.choice(name, "name", ExperimentName)
    delta, seed, settings = checks.delta(delta), resolve_seed(rng), resolve(name, settings)
    simulation = import_module(f"rademacher.experiments.{name.replace('-', '_')}")
    title, summary, rows, panels = simulation.run(np.random.default_rng(seed), delta, **settings)
    return Experiment(
        name, delta, seed, title, tuple(summary), tuple(rows), panels, settings=settings
    )
