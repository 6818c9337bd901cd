"""lighteval: details/MODEL/DATE/details_TASK_DATE.parquet, and a results file for each run."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from rademacher.core.errors import InputError
from rademacher.core.options import Better
from rademacher.io.columnar import reporting_damage
from rademacher.io.logs.documents import as_score, finite, load_json, shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run

TOOL = "lighteval"

_DATE = re.compile(r"\d{4}-\d\d-\d\dT[\d.:-]*\d")
_SHOTS = re.compile(r"(.*)\|(\d+)")
_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_QUESTION = ("query", "choices", "gold_index")
_DETAILS = "lighteval's details"
_CORPUS = "it is computed over the whole corpus, and is not the mean of its rows"


class _Metric(msgspec.Struct):
    """One metric, or a group of them whose other fields are then keyed by name."""

    metric_name: str | list[str]
    higher_is_better: bool | dict[str, Any] | None = None
    corpus_level_fn: str | dict[str, Any] = "mean"


class _Task(msgspec.Struct):
    metrics: list[_Metric] = []
    version: int | str | None = None


class _General(msgspec.Struct):
    model_name: str | None = None


class _Results(msgspec.Struct):
    config_general: _General = msgspec.field(default_factory=_General)
    results: dict[str, dict[str, Any]] = {}
    config_tasks: dict[str, _Task] = {}


def recognises(file: LogFile) -> bool:
    """Tell whether a file is a results file or, from its schema alone, holds details."""
    if not file.start.startswith(b"PAR1"):
        return file.has_keys("config_general", "results")
    try:
        schema = _scan(file.path).collect_schema()
    except _ERRORS:
        # Named as details, it must not be passed over: reading it reports the damage.
        return file.path.name.startswith("details_")
    return {"id", "task_name"} <= _fields(schema, "doc").keys() and bool(_fields(schema, "metric"))


def read(file: LogFile) -> list[Run]:
    """Return the run in a file of details, checked by its results file if there is one."""
    if file.is_document:  # A results file scores no single examples.
        return []
    path = file.path
    rows, corpus = _load(path)
    if not rows.height or rows["id"].has_nulls() or rows["task"].has_nulls():
        raise InputError(f"{path} lacks the id or task of its examples. Run the task again.")
    root, model, date = _place(path)
    folders = (root / "results" / model, path.parent, path.parent.parent)
    beside = next(filter(Path.exists, (each / f"results_{date}.json" for each in folders)), None)
    results = shaped(load_json(beside) if beside else {}, _Results, str(beside))
    model = results.config_general.model_name or model
    unchecked = f"{path} has no results file to confirm that its metrics are means of its rows."
    runs = []
    for (name,), own in rows.partition_by("task", as_dict=True).items():
        shots = _SHOTS.fullmatch(name)
        task = shots[1] if shots else name
        config = results.config_tasks.get(name) or results.config_tasks.get(task, _Task())
        not_means, better = _declared(config)
        stated = {key: finite(value) for key, value in results.results.get(name, {}).items()}
        run = Run(
            source=file.source,
            names=(model, f"shots={shots[2]}" if shots else "", date),
            task=task,
            attempts=_attempts(own, corpus),
            headlines={(key, None): v for key, v in stated.items() if v is not None},
            unusable=dict.fromkeys([*corpus, *not_means], _CORPUS),
            better=better,
            grading={} if config.version is None else {("version", None): str(config.version)},
            count_tokens=partial(_tokens, path, own),
            companions=(beside,) if beside else (),
            notes=() if beside else (unchecked,),
        )
        runs.append(run)
    return runs


def _attempts(rows: pl.DataFrame, corpus: list[str]) -> list[Attempt]:
    attempts = []
    for example, content, stated in rows.select(_ids(), "content", "scores").iter_rows():
        scores = {k: as_score(v) for k, v in (stated or {}).items()} | dict.fromkeys(corpus)
        attempts.append(Attempt(example, scores, content, has_question=content is not None))
    return attempts


def _declared(task: _Task) -> tuple[list[str], dict[str, Better]]:
    """Return the metrics whose headline is no mean, and which way is better for each metric."""
    not_means, better = [], dict[str, Better]()
    for metric in task.metrics:
        names = metric.metric_name
        for name in [names] if isinstance(names, str) else names:
            total, is_higher = (
                field.get(name) if isinstance(field, dict) else field
                for field in (metric.corpus_level_fn, metric.higher_is_better)
            )
            if total not in ("mean", "nanmean", "average", None):
                not_means.append(name)
            if isinstance(is_higher, bool):
                better[name] = "higher" if is_higher else "lower"
    return not_means, better


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)


def _fields(schema: pl.Schema, column: str) -> dict[str, Any]:
    kind = schema.get(column)
    return dict(kind.to_schema()) if isinstance(kind, pl.Struct) else {}


def _load(path: Path) -> tuple[pl.DataFrame, list[str]]:
    """Return ids, hashes and scores, without the responses, and the metrics that are no numbers."""
    with reporting_damage(str(path), _DETAILS):
        schema = _scan(path).collect_schema()
        metrics = _fields(schema, "metric")
        corpus = [name for name, kind in metrics.items() if kind.is_nested()]
        doc = pl.col("doc").struct
        question = [doc.field(key) for key in _QUESTION if key in _fields(schema, "doc")]
        scores = [pl.col("metric").struct.field(name) for name in metrics if name not in corpus]
        columns = {
            "id": doc.field("id").cast(pl.String),
            "task": doc.field("task_name").cast(pl.String),
            "content": pl.struct(question).hash().cast(pl.String) if question else pl.lit(None),
            "scores": pl.struct(scores) if scores else pl.lit(None),
        }
        return _scan(path).select(**columns).with_row_index().collect(engine="streaming"), corpus


def _tokens(path: Path, rows: pl.DataFrame) -> dict[str, float | None]:
    """Count the tokens that some rows' responses store. An API model's responses store none."""
    fields = _fields(_scan(path).collect_schema(), "model_response")
    response, sizes = pl.col("model_response").struct, []
    for name in ("input_tokens", "output_tokens"):
        if not isinstance(kind := fields.get(name), pl.List):
            return {}
        lists = response.field(name).list
        is_nested = isinstance(kind.inner, pl.List)
        size = lists.eval(pl.element().list.len()).list.sum() if is_nested else lists.len()
        sizes.append(pl.when(size > 0).then(size))
    total = sizes[0] + sizes[1]
    if "padded_tokens_count" in fields:
        # A batch's padding is stored among the tokens, though the example did not need it.
        total = pl.when(response.field("padded_tokens_count").fill_null(0) <= 0).then(total)
    with reporting_damage(str(path), _DETAILS):
        counts = _scan(path).select(total).collect(engine="streaming").to_series()
    counted = rows.select(id=_ids(), tokens=counts.gather(rows["index"]))
    return dict(counted.group_by("id").mean().iter_rows())


def _ids() -> pl.Expr:
    # An id is a place in a split, so a task over several splits gives one id to several questions.
    shared = pl.col("content").n_unique().over("id") > 1
    ids = pl.when(shared).then(pl.format("{}-{}", "id", pl.col("content").cast(pl.String)))
    return ids.otherwise("id")


def _place(path: Path) -> tuple[Path, str, str]:
    """Return the output folder, the model and the date, which only the path gives."""
    date = "".join(_DATE.findall(path.stem)[-1:])
    folder = path.absolute().parent
    folder = folder.parent if _DATE.fullmatch(folder.name) else folder
    details = next((above for above in folder.parents if above.name == "details"), None)
    if details is None:
        return folder, folder.name, date
    return details.parent, folder.relative_to(details).as_posix(), date
