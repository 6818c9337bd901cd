"""Drop the transcripts from the logs in main/ and pr/, so that they fit in a repository.

Each log is named after its task. What is kept is as Inspect wrote it. `compare` needs no more,
though `inspect view` does.
"""

import json
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import inspect_ai.log  # noqa: F401 - lets zipfile read Zstandard before Python 3.14

KEPT = ("header.json", "summaries.json", "reductions.json")

for path in [*Path("main").glob("*.eval"), *Path("pr").glob("*.eval")]:
    with ZipFile(path) as whole:
        members = {name: whole.read(name) for name in KEPT}
    task = json.loads(members["header.json"])["eval"]["task"]
    path.unlink()
    with ZipFile(path.with_stem(task), "w", ZIP_DEFLATED) as small:
        for name, content in members.items():
            small.writestr(name, content)
