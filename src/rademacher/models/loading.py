"""Model files. Only skops is read, with a fixed list of types, as a pickle can run any code."""

import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from rademacher.core import extras
from rademacher.core.errors import InputError, listing, quote

# What a model file may hold, beyond what skops trusts already. A file can call any of these, and
# set any state on them. So none may evaluate text, import by name or open a path. That rules out
# SciPy's distributions, whose state holds source code.
_DISTANCES = (
    "BrayCurtis Canberra Chebyshev Dice Euclidean Hamming Haversine Jaccard Mahalanobis Manhattan "
    "Minkowski SEuclidean"
)
_NAMES_IN = {
    "builtins": "range",
    "numpy": "dtype",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy.interpolate._bsplines": "BSpline",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "sklearn.gaussian_process.kernels": """
        ConstantKernel DotProduct ExpSineSquared Exponentiation Matern Product RBF
        RationalQuadratic Sum WhiteKernel""",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.metrics._classification": """
        accuracy_score balanced_accuracy_score brier_score_loss cohen_kappa_score d2_brier_score
        d2_log_loss_score f1_score fbeta_score hamming_loss hinge_loss jaccard_score log_loss
        matthews_corrcoef precision_score recall_score zero_one_loss""",
    "sklearn.metrics._dist_metrics": " ".join(
        f"{name}Distance{bits}" for name in _DISTANCES.split() for bits in (32, 64)
    ),
    "sklearn.metrics._ranking": "average_precision_score roc_auc_score top_k_accuracy_score",
    "sklearn.metrics._regression": """
        d2_absolute_error_score explained_variance_score max_error mean_absolute_error
        mean_absolute_percentage_error mean_gamma_deviance mean_pinball_loss mean_poisson_deviance
        mean_squared_error mean_squared_log_error median_absolute_error r2_score
        root_mean_squared_error root_mean_squared_log_error""",
    "sklearn.metrics._scorer": "_CurveScorer _MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._search_successive_halving": """
        HalvingGridSearchCV HalvingRandomSearchCV _SubsampleMetaSplitter""",
    "sklearn.model_selection._split": """
        GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut LeavePGroupsOut LeavePOut
        PredefinedSplit RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold
        StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit _CVIterableWrapper""",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
}
TRUSTED = tuple(f"{module}.{name}" for module, names in _NAMES_IN.items() for name in names.split())
LARGEST_UNPACKED = 2 * 2**30


class NamedDistribution:
    """A search's SciPy distribution, held as a name and arguments.

    SciPy executes a string in a distribution's saved state, so that state is never loaded.
    """

    dist: str
    args: tuple[float, ...]
    kwds: dict[str, float]

    def rvs(self, random_state: Any = None) -> Any:
        """Draw one value, as the search does when it is fitted again."""
        family = getattr(stats, self.dist, None)
        if not isinstance(family, stats.rv_continuous):
            raise InputError(f"SciPy has no distribution {quote(self.dist)}. Save the model again.")
        return family.rvs(*self.args, **self.kwds, random_state=random_state)


def numeric_columns(X: Any) -> Any:
    """Convert the columns beside a histogram booster's categories, as scikit-learn does.

    It saves this call as a `functools.partial`, which could bind any arguments and is not trusted.
    """
    from sklearn.utils import check_array

    return check_array(X, dtype=[np.float64], ensure_all_finite=False)


_STAND_INS = (NamedDistribution, numeric_columns)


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
            "they are refused. Save a scikit-learn model with "
            'skops.io.dump(model, "model.skops"). A PyTorch model is certified in Python: load it, '
            "and pass it to rd.certify_model."
        ) from None
    if size > LARGEST_UNPACKED:
        raise InputError(f"{path} unpacks to over 2 GiB. Load it yourself, in Python.")
    extras.require("skops")
    extras.require("pandas")
    from skops import io

    trusted = [*TRUSTED, *(f"{__name__}.{own.__name__}" for own in _STAND_INS)]
    try:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "model.skops")
            _copy_with_stand_ins(path, copy)
            untrusted = sorted(set(io.get_untrusted_types(file=copy)) - set(trusted))
            if not untrusted:
                return io.load(copy, trusted=trusted)
    except Exception as error:  # skops lets any error of a damaged archive through.
        raise InputError(f"{path} cannot be loaded ({error}). Save the model again.") from None
    raise InputError(
        f"{path} holds types that are not trusted: {listing([quote(t) for t in untrusted])}. "
        "If you trust them, load it yourself and pass the model to certify_model in Python."
    )


def _copy_with_stand_ins(path: Path, copy: Path) -> None:
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        schema = json.loads(source.read("schema.json"), object_hook=_stand_in)
        target.writestr("schema.json", json.dumps(schema))
        for name in set(source.namelist()) - {"schema.json"}:
            with source.open(name) as old, target.open(name, "w", force_zip64=True) as new:
                shutil.copyfileobj(old, new)


def _stand_in(node: dict[str, Any]) -> dict[str, Any]:
    """Return a node of the schema, or a harmless one that does the same job."""
    match node:
        case {"__class__": "rv_continuous_frozen"}:
            return _name_distribution(node)
        case {
            "__loader__": "PartialNode",
            "content": {
                "func": {"__module__": "sklearn.utils.validation", "__class__": "check_array"},
                "args": {"content": []},
                "kwds": {
                    "content": {
                        "dtype": {"content": [{"__class__": "float64"}]},
                        "ensure_all_finite": {"content": "false"},
                        **others,
                    }
                },
            },
        } if not others:
            name = numeric_columns.__name__
            return {"__class__": name, "__module__": __name__, "__loader__": "FunctionNode"}
    return node


def _name_distribution(node: dict[str, Any]) -> dict[str, Any]:
    """Turn the schema's node for one of SciPy's distributions into a NamedDistribution's."""
    state = node["content"]["content"]
    if state["dist"]["__module__"] != "scipy.stats._continuous_distns":
        return node
    state["dist"] = {
        "__class__": "str",
        "__module__": "builtins",
        "__loader__": "JsonNode",
        "content": json.dumps(state["dist"]["__class__"].removesuffix("_gen")),
    }
    return node | {"__class__": NamedDistribution.__name__, "__module__": __name__}
