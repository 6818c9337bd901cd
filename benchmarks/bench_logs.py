"""Reading made-up lm-eval logs, against a loop of json.loads: bench_logs.py [MEGABYTES]."""

import hashlib
import json
import random
import sys
import tempfile
from pathlib import Path

from measuring import in_fresh_process, peak_megabytes, report, seconds

MODELS = 8


def sample(doc_id, rng):
    """Return a five-shot multiple-choice line of about 5 kB, with a slot for its score."""
    words = ["sum", "which", "of", "the", "following", "holds", "naïve", "x=2", "given", "that\n"]
    question = " ".join(rng.choices(words, k=30))
    doc = {"question": question, "subject": f"s{doc_id % 57}", "choices": words[:4], "answer": 1}
    digest = hashlib.sha256(str(doc_id).encode()).hexdigest()
    row = {
        "doc_id": doc_id,
        "doc": doc,
        "target": "1",
        "arguments": {f"gen_args_{j}": {"arg_0": question * 6, "arg_1": " A"} for j in range(4)},
        "resps": [[["-1.25", "False"]]] * 4,
        "filtered_resps": [["-1.25", "False"]] * 4,
        "filter": "none",
        "metrics": ["acc"],
        **dict.fromkeys(["doc_hash", "prompt_hash", "target_hash"], digest),
    }
    return json.dumps(row, ensure_ascii=False).encode()[:-1] + b', "acc": %.1f}\n'


def write_logs(folder, megabytes):
    rng, lines, size = random.Random(0), [], 0
    while size * MODELS < megabytes * 1e6:
        lines.append(sample(len(lines), rng))
        size += len(lines[-1])
    for model in range(MODELS):
        path = folder / f"model{model}" / "samples_quiz_2030-01-01T00-00-00.0.jsonl"
        path.parent.mkdir()
        with path.open("wb") as file:
            file.writelines(line % (rng.random() < 0.7) for line in lines)


def ours(folder):
    from rademacher.io.scores import read

    shapes = []
    taken = seconds(lambda: shapes.append(read(folder).values.shape), repeats=1)
    return taken, peak_megabytes(), shapes[0]


def loop(folder):
    for path in folder.glob("*/*.jsonl"):
        with path.open(encoding="utf-8") as file:
            for line in file:
                json.loads(line)


def main(megabytes):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_logs(folder, megabytes)
        baseline = seconds(lambda: loop(folder), repeats=1)
        taken, peak, (n, k) = in_fresh_process(ours, folder)
    report(f"read, {megabytes:,} MB, {n:,} examples by {k} runs", f"{taken:.2f} s")
    report("a loop of json.loads", f"{baseline:.2f} s")
    report("time, as a ratio to the loop", f"{taken / baseline:.2f}")
    report("peak memory", f"{peak:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
