"""Names that suggest what a column holds. A name may raise a question; it settles little."""

import re
from collections.abc import Sequence

# Patterns for `is_named`, which matches a whole name, in lower case and with "_" between its words.
_EXAMPLES = "example|instance|item|problem|prompt|question|sample|case"
EXAMPLE_ID = rf"(({_EXAMPLES}|doc|query|q)_?)?id|({_EXAMPLES}|doc|query)_?idx"
ID = r"(.+_)?(id|uid|uuid)|qid"
TASK_ID = r"task_?id"
"""One problem of a coding benchmark, or else a whole data set."""
POSITION = r"(.+_)?idx|index"
"""Row numbers, or else a quantity such as a UV index."""
EXAMPLE = rf"{_EXAMPLES}|row"
TASK = r"(task|dataset|benchmark|subject|subset|suite|source)(_?name)?"
TRUTH = (
    r"y|y_?(true|test|val)|(.+_)?labels?|label_(code|id|idx|index|num)|targets?|truth|gold|gt|class"
    r"|true|true(y|label|class)|(true|actual|ground_?truth|observed|expected)(_.+)?"
    r"|.+_(true|actual|truth)|((gold|correct)_)?answer|outcome"
)
FLAG = r"(is|has|was)_.+"
"""A fact about an example, such as is_fraud."""
PREDICTION = r"(.+_)?(y?pred(s|icted|ictions?)?|prob(a|s|ability)?|y_?hat|y_score|logits?)(_.+)?"
CORRECTNESS = r"(.+_)?((is|was)?(in)?correct(ness)?|exact_match|is_(right|wrong))(_.+)?"
SETTING = (
    r"temperature|top_[pk]|max_tokens|seed|turn|epoch|step|trial|repeat|run|rep|fold|version"
    r"|weight|difficulty|timestamp|year"
)
SUMMARY = r"(row_)?(average|avg|mean|median|total|overall|sum|std|min|max|best|any|oracle)(_score)?"
REMARK = (
    r"(.+_)?(remark|comment|note|error|exception|reason|explanation|feedback|message|detail|tag"
    r"|warning|metadata|status|description|context)s?(_.+)?"
)
"""A column that is often empty, or full of errors, and is no candidate that failed."""
COUNT = (
    r"n|count|total|support|(n|num|total)_?(examples|samples|items|questions)|(test|sample)_size"
)
TALLY = r"counts?|freq(uency)?|((n|num)_?)?votes|vote_count|occurrences"
"""How many examples or votes a row stands for."""
ACCURACY = r"((test|val|mean|avg|top_?\d)_)?(acc|accuracy|(error|pass|win|success)_rate)"
MODEL = r"(model|llm|classifier|estimator|checkpoint)s?(_?(name|id))?|modell|modèle|modelo"
CANDIDATE = r"(candidate|system|method|algorithm|agent|submission|config|variant)(_?name)?"
RUN = f"{MODEL}|{CANDIDATE}"
"""A column that says whose scores a row holds."""
KNOWN_MODEL = (
    r"(.+_)?(gpt|claude|llama|gemini|gemma|mi[sx]tral|qwen|deepseek|phi|bert|roberta|resnet|vit"
    r"|xgboost|lightgbm|svm|knn|random_?forest|logistic_?regression)([\d_].*)?"
)
CV_RESULT = r"(split\d+|mean|std|rank)_(test|train)_.+|((mean|std)_)?(fit|score)_time"
TRIAL = r"number|state|datetime_(start|complete)|params?_.+"
TRIAL_VALUE = r"values?(_.+)?"
BATTLE_SIDE = r"(model|system|player)_?[ab12]|left|right"
BATTLE_WINNER = r"winner(_.+)?|preference|preferred|vote"
BATTLE_RESULT = rf"{BATTLE_WINNER}|(winning|losing|loser|chosen|rejected)(_.+)?"
TIE = (
    r"(tied?|draw)(_both_?(bad|good)|_inconsistent)?|both_?(are_)?(bad|good)(_vote)?|tie_?vote"
    r"|equal"
)
"""A winner such as "tie (bothbad)"."""

FOLD_LABEL = r"(?i)^(rep(eat)?_?\d+\W?)?(fold|resample|split|bootstrap)[\W_]?\d+([\W_]?rep\w*)?$"
"""A cell such as Fold01.Rep02."""
_ROW_NUMBERS = r"|index|unnamed \d+( \d+)?|(index )?level \d+|row ?(num|number|no|names?)?"

# Patterns for `_has_word`.
_TIME = r"latenc(y|ies)|duration|elapsed|(run|wall)?time|ttft|seconds|secs?|millis|[mun]?s"
_SIGNED = r"delta|diff(erence)?|change|offset|skew|slack|residual|error|log\d*|z"
_SIZE = r"tokens?|length|bytes|[kmg]i?b|memory|retries"
_RATE = (
    r"throughput|goodput|bandwidth|speed(up)?|[qrtf]ps|[rt]pm|[kmg]bps|[gt]?flops|iops"
    r"|per_?(m?s|sec(ond)?|min(ute)?|h|hr|hour|day|dollar|usd)|(tok|tokens|req|requests|ops)_s(ec)?"
)
_AGGREGATE = (
    r"f[012]|(roc|pr)?auc|auroc|auprc|precision|recall|macro|balanced|mcc|kappa|map|ndcg|mrr"
    r"|bleu\d?|rouge[\dl]?|meteor|chrf|[wc]er|m?iou|dice"
)
_MERIT = r"scores?|rewards?|quality|rating|grade|exact_match|(pass|win|hit)_rate"

# Sets in which to look up the `noun_of` a name.
SAMPLED = frozenset(
    {"patient", "participant", "person", "user", "customer", "speaker", "author", "student"}
    | {"passage", "document", "doc", "article", "conversation", "session", "video", "question"}
)
"""Things that are sampled and give several rows."""
OUTCOMES = frozenset(
    {"output", "response", "completion", "generation", "prediction", "pred", "predicted"}
    | {"error", "exception", "reason", "reasoning", "rationale", "explanation", "feedback"}
)
"""What a candidate or a grader wrote."""
INPUTS = frozenset({"text", "input", "query", "sentence"})
"""What a candidate was given."""
FOLDS = frozenset({"fold", "kfold", "cv", "resample", "split"})
ROUNDS = frozenset({"repeat", "rep", "repetition", "seed", "run", "iteration", "iter", "trial"})
"""The repeats of a whole experiment."""

_NUMBERING = frozenset({"id", "idx", "index", "no", "nr", "num", "number"})
_MARKS_OF_A_FACT = frozenset({"per", "of", "n", "len", "length", "is", "has"})
_QUANTITIES = frozenset(
    {"accuracy", "acc", "correct", "correctness", "precision", "recall", "f1", "auc", "em"}
    | {"bleu", "rouge", "rouge1", "rouge2", "meteor", "chrf", "bertscore", "ndcg", "mrr"}
    | {"faithfulness", "relevancy", "relevance", "groundedness", "coherence", "fluency"}
    | {"helpfulness", "harmfulness", "conciseness", "completeness", "similarity", "toxicity"}
    | {"hallucination", "confidence", "cost", "latency", "duration", "tokens", "token", "length"}
    | {"passed", "success", "resolved", "elapsed", "retries"}
    | {"loss", "wer", "cer", "mse", "mae", "rmse", "perplexity", "iou", "dice", "psnr", "ssim"}
)
_UNITS = frozenset({"s", "ms", "sec", "seconds", "usd", "score", "count", "rate", "is", "total"})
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
    | {"failed", "hallucinated", "wrong", "incorrect", "unsafe", "toxic", "harmful", "jailbroken"}
    | {"misclassified", "violation", "timeout", "defect", "fpr", "fnr", "ece", "deviance"}
)
_MONEY_AND_TIME = frozenset(
    {"cost", "costs", "price", "usd", "eur", "dollars"}
    | {"latency", "duration", "elapsed", "time", "seconds", "sec", "ms"}
)
_OLD = frozenset({"old", "before", "main", "master", "base", "baseline", "previous", "control"})
_NEW = frozenset({"new", "after", "pr", "head", "candidate", "treatment"})


def words_in(name: str) -> list[str]:
    """Split a name such as "wordErrorRate" or "Word error_rate" into its words, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_named(pattern: str, name: str) -> bool:
    """Whether a whole name matches one of this module's patterns, however it is written."""
    # A capital may start a word, as in "questionId", or not, as in "ResNet".
    spellings = words_in(name), words_in(name.casefold())
    return any(re.fullmatch(pattern, "_".join(each)) for each in spellings)


def quantities_in(name: str) -> frozenset[str]:
    """Return the words of a name that are metrics or costs: "recall" for "context_recall"."""
    return _QUANTITIES.intersection(words_in(name)).union(re.findall(r"@\d+", name))


def is_only_a_quantity(name: str) -> bool:
    """Whether a name says what is measured and not of whom, as "cost_usd" does."""
    own = set(words_in(name))
    return own == {"score"} or (bool(own & _QUANTITIES) and own <= _QUANTITIES | _UNITS)


def is_higher_better(score: str) -> bool:
    """Whether a score's whole name is one under which higher is always better."""
    return "_".join(words_in(score)) in _HIGHER_IS_BETTER


def suggests_lower(name: str) -> bool:
    """Whether a name has a word such as "loss", under which lower is usually better."""
    return not _LOWER_IS_BETTER.isdisjoint(words_in(name))


def is_money_or_time(name: str) -> bool:
    """Whether a name has a word such as "usd" or "latency"."""
    return not _MONEY_AND_TIME.isdisjoint(words_in(name))


def _has_word(pattern: str, name: str) -> bool:
    return is_named(f"(.+_)?({pattern})(_.+)?", name.replace("/", " per "))


def is_time(name: str) -> bool:
    """Whether a name is one such as "ttft_s", and no rate such as "tokens_per_s"."""
    return _has_word(_TIME, name) and not _has_word(_RATE, name)


def is_cost(name: str) -> bool:
    """Whether a name is that of a time, a price, a size or a loss."""
    is_amount = is_time(name) or is_money_or_time(name) or _has_word(_SIZE, name)
    return suggests_lower(name) or (is_amount and not _has_word(_RATE, name))


def suggests_higher(name: str) -> bool:
    """Whether a name is that of a score or of a throughput."""
    is_score = is_higher_better(name) or bool(quantities_in(name))
    return (is_score or _has_word(f"{_RATE}|{_MERIT}", name)) and not is_cost(name)


def names_an_aggregate(name: str) -> bool:
    """Whether a name is that of a metric such as F1, which is no share of all the examples."""
    return _has_word(_AGGREGATE, name)


def is_signed(name: str) -> bool:
    """Whether a name is that of a difference or the like, which may be negative."""
    return _has_word(_SIGNED, name)


def evident_pair(names: Sequence[str]) -> tuple[str, str] | None:
    """Return two names as (old, new), if they differ in just one word, as main and pr do."""
    for old, new in (names, names[::-1]):
        before, after = words_in(old), words_in(new)
        differing = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
        is_one_word = len(before) == len(after) and len(differing) == 1
        if is_one_word and differing[0][0] in _OLD and differing[0][1] in _NEW:
            return old, new
    return None


def shared_score(names: Sequence[str]) -> str | None:
    """Return what an evident pair measures, as "failed" for failed_main and failed_pr.

    Words that name the candidates, as in prompt_old and gpt_4o_new, are no score.
    """
    if len(names) != 2 or evident_pair(names) is None:
        return None
    stem = "_".join(
        word for word, other in zip(*map(words_in, names), strict=True) if word == other
    )
    return None if is_named(f"|{RUN}|{KNOWN_MODEL}|prompt|run", stem) else stem


def noun_of(name: str) -> str:
    """Return the last word of a name, passing over such words as "id" and "number"."""
    return next((word for word in words_in(name)[::-1] if word not in _NUMBERING), "")


def names_a_sampled_thing(name: str) -> bool:
    """Whether a name is that of a sampled thing, and not of a fact such as "age_of_patient"."""
    *before, _ = [word for word in words_in(name) if word not in _NUMBERING] or [""]
    return noun_of(name) in SAMPLED and _MARKS_OF_A_FACT.isdisjoint(before)


def names_row_numbers(name: str) -> bool:
    """Whether a name is one that a saved frame's row numbers get, as "Unnamed: 0" is, or none."""
    return re.fullmatch(_ROW_NUMBERS, " ".join(words_in(name))) is not None
