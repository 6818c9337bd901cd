"""Model files. Only skops is read, with a fixed list of types, as a pickle can run any code."""

import zipfile
from pathlib import Path
from typing import Any

from rademacher.core import extras
from rademacher.core.errors import InputError, listing, quote

LARGEST_UNPACKED = 2 * 2**30
# What scikit-learn's own models hold, beyond what skops trusts already.
_TRUSTED = [
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.metrics._classification.accuracy_score",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
]


def load_model(path: Path) -> Any:
    """Return the model in a .skops file."""
    try:
        with zipfile.ZipFile(path) as archive:
            archive.getinfo("schema.json")
            size = sum(member.file_size for member in archive.infolist())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, KeyError):
        raise InputError(
            f"{path} is not a skops file. Pickle and joblib files can run code when loaded, so "
            'they are refused. Save the model with skops.io.dump(model, "model.skops").'
        ) from None
    if size > LARGEST_UNPACKED:
        raise InputError(f"{path} unpacks to over 2 GiB. Call certify_model from Python.")
    extras.require("skops")
    from skops import io

    try:
        untrusted = sorted(set(io.get_untrusted_types(file=path)) - set(_TRUSTED))
        if not untrusted:
            return io.load(path, trusted=_TRUSTED)
    except Exception as error:  # skops lets any error of a damaged archive through.
        raise InputError(f"{path} cannot be loaded ({error}). Save the model again.") from None
    raise InputError(
        f"{path} holds types that are not trusted: {listing([quote(t) for t in untrusted])}. "
        "If you trust them, load it yourself and call certify_model from Python."
    )
