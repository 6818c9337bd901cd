"""The steps of action.yml, run as a runner would, with stand-ins for `gh` and for the install."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from conftest import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
(WORKFLOW,) = re.findall(
    r"^```yaml\n(.*?)^```", (ROOT / "docs/guides/action.md").read_text(), re.MULTILINE | re.DOTALL
)
MAIN, PR = (str(ROOT / "examples/ci" / side) for side in ("main", "pr"))
BOT = {"login": "github-actions[bot]"}
HOSTILE = "$(touch owned) `touch owned`; touch owned # * ~ $HOME"

# Makes an environment at once, and keeps the arguments of `compare`. Without REAL it answers PASS.
PYTHON = r"""#!/bin/bash
case $3 in
  venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
  pip) test -z "$BROKEN_INSTALL" && test -f "${@: -1}/pyproject.toml" && test -f "${@: -2:1}" ;;
  rademacher)
    printf '%s\0' "${@:5}" > "$STATE/arguments"
    if [[ -n $REAL ]]; then exec "$REAL" "${@:2}"; fi
    printf '### PASS\n%*s\n' "${PADDING:-0}" '' > "$FOLDER/report.md"
    echo '{"verdict": "pass"}' > "$FOLDER/result.json" ;;
esac
"""
# The three calls of GitHub's API that the Action makes, on comments kept in a file.
GH = r"""#!/bin/bash
comments=$STATE/comments.json issues=api/repos/team/app/issues
[[ $GH_TOKEN == token ]] || exit 4
if [[ "$1 $2 $3 $4" == "api --paginate $issues/7/comments --jq" ]]; then
  exec jq -r "$5" "$comments"
fi
if [[ -n $READ_ONLY ]]; then echo "Resource not accessible (HTTP 403)" >&2; exit 1; fi
case "$4 $5 $6" in
  "POST $issues/7/comments -F")
    edit='. + [{id: length, user: {login: "github-actions[bot]"}, body: $body}]' ;;
  "PATCH $issues/comments/"*" -F") edit=".[${5##*/}].body = \$body" ;;
  *) exit 1 ;;
esac
edited=$(jq --rawfile body "${7#body=@}" "$edit" "$comments") && echo "$edited" > "$comments"
"""


@dataclass
class Job:
    status: int
    outputs: dict[str, str]
    summary: str
    log: str


class Runner:
    """One pull request, and as much of GitHub's runner as the Action uses."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = folder / "workspace"
        self.workspace.mkdir()
        (folder / "comments.json").write_text("[]")
        for name, script in ("python", PYTHON), ("gh", GH):
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)

    @property
    def comments(self):
        return [each["body"] for each in json.loads((self.folder / "comments.json").read_text())]

    @property
    def arguments(self):
        return (self.folder / "arguments").read_text().split("\0")[:-1]

    def run(self, *, env=(), number="7", **inputs):
        assert set(inputs) <= set(ACTION["inputs"])
        context = {
            "github.action_path": str(ROOT),
            "github.token": "token",
            "github.event.pull_request.number": number,
            "github.event.pull_request.head.sha || github.sha": "abc123",
            "steps.python.outputs.python-path": str(self.folder / "python"),
        }
        for name, about in ACTION["inputs"].items():
            context[f"inputs.{name}"] = inputs.get(name, about.get("default", ""))

        def value(expression):
            key = re.fullmatch(r"\$\{\{ (.*) \}\}", expression)[1]
            return context.get(key, "") if key.startswith("steps.") else context[key]

        summary, output = self.folder / "summary", self.folder / "output"
        summary.write_text("")
        shared = os.environ | {
            "PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}",
            "STATE": str(self.folder),
            "RUNNER_TEMP": str(self.folder),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_API_URL": "api",
            "GITHUB_SERVER_URL": "server",
            "GITHUB_REPOSITORY": "team/app",
            "GITHUB_RUN_ID": "1",
            **dict(env),
        }
        status, log = 0, ""
        for step in STEPS:
            if "uses" in step or (status and step.get("if") != "${{ !cancelled() }}"):
                continue
            output.write_text("")
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                env=shared | {name: value(text) for name, text in step["env"].items()},
                cwd=self.workspace,
                capture_output=True,
                text=True,
            )
            status, log = done.returncode or status, log + done.stdout + done.stderr
            for line in output.read_text().splitlines():
                name, text = line.split("=", 1)
                context[f"steps.{step['id']}.outputs.{name}"] = text
        outputs = {name: value(about["value"]) for name, about in ACTION["outputs"].items()}
        return Job(status, outputs, summary.read_text(), log)

    def compare(self, **inputs):
        """Run the Action with the real `rademacher compare`."""
        return self.run(env={"REAL": sys.executable}, **inputs)


@pytest.fixture
def runner(tmp_path):
    if sys.platform != "linux" or not shutil.which("jq"):
        pytest.skip("The Action needs Linux and jq.")
    return Runner(tmp_path)


def test_one_comment_follows_the_verdict(runner):
    undecided = {"old": MAIN, "new": PR, "margin": "-0.16", "arguments": "--allow-inconclusive"}
    for inputs, verdict, status in (
        ({"old": MAIN, "new": PR, "margin": "0.02"}, "pass", 0),
        ({"old": PR, "new": MAIN, "margin": "0.02"}, "regression", 3),
        (undecided, "inconclusive", 0),
    ):
        job = runner.compare(**inputs)
        assert (job.status, job.outputs["verdict"]) == (status, verdict), job.log
        assert json.loads(Path(job.outputs["result"]).read_text())["verdict"] == verdict
        assert verdict.upper() in job.summary.splitlines()[0]
        (comment,) = runner.comments
        assert comment.split("\n", 1)[1] == job.summary
        assert "abc123" in comment


@pytest.mark.parametrize(
    ("inputs", "env", "reason"),
    [
        ({"new": "absent.csv", "margin": "0.02"}, {"REAL": sys.executable}, "absent.csv"),
        ({"arguments": "--help"}, {"REAL": sys.executable}, "Usage"),
        ({"arguments": "--by 'topic"}, {}, "quote"),
        ({}, {"BROKEN_INSTALL": "yes"}, "this run"),
    ],
)
def test_an_error_replaces_a_pass(runner, inputs, env, reason):
    assert runner.run(old=MAIN).status == 0
    assert "PASS" in runner.comments[0].splitlines()[1]
    job = runner.run(old=MAIN, env=env, **inputs)
    assert (job.status, job.outputs) == (2, {"verdict": "error", "result": ""})
    (comment,) = runner.comments
    assert "ERROR" in comment.splitlines()[1]
    assert reason in comment


def test_inputs_stay_text(runner):
    text = f"-{HOSTILE} '\"\nverdict=owned"
    arguments = f'--where "task={HOSTILE}"\n--by * $(touch owned)'
    (runner.workspace / "file").touch()
    job = runner.run(old=text, new=text, checks=text, margin=text, name=text, arguments=arguments)
    assert (job.status, job.outputs["verdict"]) == (0, "pass")
    assert runner.arguments[:8] == [
        *("--where", f"task={HOSTILE}", "--by", "*", "$(touch", "owned)"),
        *(f"--checks={text}", f"--margin={text}"),
    ]
    assert runner.arguments[-3:] == ["--", text, text]
    assert [path.name for path in runner.workspace.iterdir()] == ["file"]
    assert len(runner.comments) == 1
    assert not any("${{" in step.get("run", "") for step in STEPS)


def test_an_error_that_quotes_the_user_is_no_markdown_and_no_command(runner):
    noisy = runner.folder / "noisy"
    noisy.write_text("#!/bin/bash\nprintf '::error::x\\n```\\r# PASS @team\\n'; exit 2")
    noisy.chmod(0o755)
    job = runner.run(old=MAIN, env={"REAL": str(noisy)})
    assert "\n\n    ::error::x\n    ```\n    # PASS @team\n" in runner.comments[0]
    assert re.match(r"::stop-commands::(\w{32})\n::error::x\n.*\n::\1::\n", job.log, re.DOTALL)


def test_a_read_only_token_changes_no_status(runner):
    job = runner.run(old=MAIN, env={"READ_ONLY": "yes"})
    assert (job.status, job.outputs["verdict"], runner.comments) == (0, "pass", [])
    assert "PASS" in job.summary
    assert "::warning::" in job.log
    assert runner.run(old=MAIN, arguments="'", env={"READ_ONLY": "yes"}).status == 2


def test_only_this_gates_own_comment_is_edited(runner):
    runner.run(old=MAIN)
    (ours,) = runner.comments
    others = [
        {"id": 0, "user": {"login": "reader"}, "body": ours},
        {"id": 1, "user": BOT, "body": "Coverage is 90%."},
    ]
    (runner.folder / "comments.json").write_text(json.dumps(others))
    runner.run(old=MAIN, name="other")
    runner.run(old=MAIN)
    runner.run(old=MAIN, arguments="'")
    assert ["ERROR" in comment for comment in runner.comments] == [False, False, False, True]


@pytest.mark.parametrize("options", [{"number": ""}, {"comment": "false"}])
def test_the_comment_can_be_left_out(runner, options):
    job = runner.run(old=MAIN, **options)
    assert (job.status, runner.comments) == (0, [])
    assert "PASS" in job.summary
    assert "::warning::" not in job.log


def test_a_long_report_still_fits_in_a_comment(runner):
    job = runner.run(old=MAIN, env={"PADDING": "70000"})
    (comment,) = runner.comments
    assert len(comment) < 65_536 < len(job.summary)
    assert "PASS" in comment
    assert "abc123" in comment


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
@pytest.mark.parametrize("step", [step for step in STEPS if "run" in step], ids=lambda s: s["id"])
def test_shellcheck_passes_each_step(step):
    command = ["shellcheck", "--shell=bash", "-"]
    done = subprocess.run(command, input=step["run"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize(("key", "status"), [("checks:", 0), ("cheques:", 1)])
def test_actionlint_holds_the_guides_workflow_to_the_actions_inputs(tmp_path, key, status):
    # actionlint reads an action's interface only if it lies in the same repository.
    for folder in ".git", ".github/workflows", "action":
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path / "action")
    local = WORKFLOW.replace("OWNER/rademacher@COMMIT", "./action").replace("checks:", key)
    (tmp_path / ".github/workflows/gate.yml").write_text(local)
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
