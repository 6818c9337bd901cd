"""The values that options can take. Imports nothing heavy, as `--help` reads it."""

from typing import Literal

Better = Literal["higher", "lower"]
Rows = Literal["examples", "candidates"]
Weights = Literal["equal", "rows"]
Missing = Literal["refuse", "worst", "drop"]
MeanMethod = Literal[
    "exact", "betting", "hoeffding", "rademacher", "split", "calibrated", "adaptive"
]
SelectMethod = Literal[MeanMethod, "bootstrap"]
CompareMethod = Literal["exact", "bootstrap"]
Scope = Literal["population", "benchmark"]
PlanMethod = Literal["exact", "betting", "hoeffding", "rademacher"]
Form = Literal["tight", "sharp", "variance", "textbook", "growth"]
RiskMethod = Literal["growth", "contraction"]
ClassPlanMethod = Literal["rademacher", "growth"]
RuleClass = Literal["thresholds", "intervals", "stumps", "rectangles", "trees"]
ClassName = Literal["finite", RuleClass, "halfspaces", "lipschitz", "l1", "l2", "kernel"]
RuleMethod = Literal["compression", "prior", "split", "growth"]
RealLoss = Literal["squared", "absolute", "hinge", "logistic"]
ModelLoss = Literal["zero-one", RealLoss]
ClassLoss = Literal["zero-one", "margin", RealLoss]
Data = Literal["training", "holdout", "split", "cross-validation"]
ModelMethod = Literal["auto", "rademacher", "occam", "cell", "shift", "oob", "twin", "coded"]
BandMethod = Literal["tails", "kolmogorov", "kuiper", "dkw", "rademacher"]
Rate = Literal["precision", "recall", "false_positive_rate"]
FirstLine = Literal["header", "example"]
Guarantee = Literal["proved", "approximate"]
Bounds = tuple[float, float]

DEFAULT_DELTA = 0.05
DEFAULT_BOUNDS: Bounds = (0.0, 1.0)
"""Told by its identity from a range of 0 to 1 that the user declared."""
UNBOUNDED: Bounds = (-5e99, 5e99)
"""Stands for no range at all. No proved bound may use it as one."""
