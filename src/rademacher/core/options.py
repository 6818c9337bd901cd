"""The values that options can take. Imports nothing heavy, as `--help` reads it."""

from typing import Literal

Better = Literal["higher", "lower"]
Missing = Literal["refuse", "worst", "drop"]
SelectMethod = Literal["exact", "betting", "hoeffding", "rademacher", "split", "calibrated"]
PlanMethod = Literal["exact", "betting", "hoeffding", "rademacher"]
Form = Literal["sharp", "variance", "textbook"]
ClassName = Literal["finite", "thresholds", "intervals", "stumps", "l1", "l2", "kernel"]
RealLoss = Literal["squared", "absolute", "hinge", "logistic"]
ModelLoss = Literal["zero-one", RealLoss]
ClassLoss = Literal["zero-one", "margin", RealLoss]
Data = Literal["training", "holdout"]
ModelMethod = Literal["auto", "rademacher", "occam", "cell", "shift", "oob", "twin", "coded"]
BandMethod = Literal["tails", "kolmogorov", "kuiper", "dkw", "rademacher"]
Rate = Literal["precision", "recall", "false_positive_rate"]
Guarantee = Literal["proved", "approximate"]
Bounds = tuple[float, float]

DEFAULT_DELTA = 0.05
