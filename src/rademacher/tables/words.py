"""Names that suggest what a column holds. A name may raise a question; it settles little."""

import re
from collections.abc import Sequence

_HIGHER_IS_BETTER = frozenset(
    {"score", "correct", "is_correct", "ok", "pass", "passed", "success", "resolved", "solved"}
    | {"accuracy", "acc", "acc_norm", "exact_match", "em", "f1", "precision", "recall"}
    # The built-in scorers of Inspect and HELM.
    | {"match", "includes", "pattern", "answer", "choice", "exact", "math"}
    | {"model_graded_qa", "model_graded_fact"}
    | {"quasi_exact_match", "prefix_exact_match", "quasi_prefix_exact_match", "f1_score"}
)
_LOWER_IS_BETTER = frozenset(
    {"loss", "losses", "logloss", "error", "errors", "err", "wer", "cer", "cost", "costs"}
    | {"latency", "mse", "mae", "rmse", "mape", "brier", "perplexity", "ppl", "nll", "regret"}
    | {"failure", "failures", "attack", "toxicity", "hallucination", "hallucinations"}
)
_OLD = frozenset({"old", "before", "main", "master", "base", "baseline", "previous", "control"})
_NEW = frozenset({"new", "after", "pr", "head", "candidate", "treatment"})


def words_in(name: str) -> list[str]:
    """Split a name such as "wordErrorRate" or "Word error_rate" into its words, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_higher_better(score: str) -> bool:
    """Whether a score's whole name is one under which higher is always better."""
    return "_".join(words_in(score)) in _HIGHER_IS_BETTER


def suggests_lower(name: str) -> bool:
    """Whether a name has a word such as "loss", under which lower is usually better."""
    return not _LOWER_IS_BETTER.isdisjoint(words_in(name))


def evident_pair(names: Sequence[str]) -> tuple[str, str] | None:
    """Return two names as (old, new), if they differ in just one word, as main and pr do."""
    for old, new in (names, names[::-1]):
        before, after = words_in(old), words_in(new)
        differing = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
        is_one_word = len(before) == len(after) and len(differing) == 1
        if is_one_word and differing[0][0] in _OLD and differing[0][1] in _NEW:
            return old, new
    return None


_UNITS = frozenset(
    {"patient", "participant", "person", "user", "customer", "speaker", "author", "student"}
    | {"passage", "document", "doc", "article", "conversation", "session", "video", "question"}
)
_OUTCOMES = frozenset(
    {"output", "response", "completion", "generation", "prediction", "pred", "predicted"}
    | {"error", "exception", "reason", "reasoning", "rationale", "explanation", "feedback"}
)
_FOLDS = frozenset({"fold", "kfold", "cv", "resample", "split"})
_ROUNDS = frozenset({"repeat", "rep", "repetition", "seed", "run", "iteration", "iter", "trial"})
_NUMBERING = frozenset({"id", "idx", "index", "no", "nr", "num", "number"})
FOLD_LABEL = r"(?i)^(rep(eat)?_?\d+\W?)?(fold|resample|split|bootstrap)[\W_]?\d+([\W_]?rep\w*)?$"
"""A cell such as Fold01.Rep02."""


def _noun(name: str) -> str:
    """Return the last word of a name, passing over such words as "id" and "number"."""
    return next((word for word in words_in(name)[::-1] if word not in _NUMBERING), "")


def names_a_unit(name: str) -> bool:
    """Whether a name is of something that is sampled and gives several rows, as a patient is."""
    return _noun(name) in _UNITS


def names_an_outcome(name: str) -> bool:
    """Whether a name is of something that a candidate or a grader wrote."""
    return _noun(name) in _OUTCOMES


def names_a_fold(name: str) -> bool:
    """Whether a name is of the folds of a cross-validation."""
    return _noun(name) in _FOLDS


def names_a_round(name: str) -> bool:
    """Whether a name is of the repeats of a whole experiment."""
    return _noun(name) in _ROUNDS
