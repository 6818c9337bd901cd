name: rademacher compare
description: Gate a pull request on two evaluation runs, and keep the verdict in one comment.

inputs:
  old:
    description: The old run, as a table, a log or a folder of logs. Or one table with both runs.
    required: true
  new:
    description: The new run.
  checks:
    description: A TOML file of checks.
  margin:
    description: How much worse the new run may be. With checks, their default.
  arguments:
    description: More options of `rademacher compare`. Quotes group words, and nothing is expanded.
  name:
    description: Tells this gate's comment from those of other gates on the same pull request.
  comment:
    description: Set to false to leave the pull request alone.
    default: "true"

outputs:
  verdict:
    description: pass, regression, inconclusive, or error if there is no verdict.
    value: ${{ steps.report.outputs.verdict }}
  result:
    description: The path of the result as JSON. Empty after an error.
    value: ${{ steps.report.outputs.result }}

# Inputs reach a script only through `env`, so they are never read as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.11"
        update-environment: false

    - id: install
      name: Install rademacher in an environment of its own
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/rademacher.XXXXXX")
        # -I keeps the modules of the repository under test out of Python's path.
        "$PYTHON" -I -m venv "$folder/env"
        "$folder/env/bin/python" -I -m pip install --quiet -c "$SOURCE/constraints.txt" "$SOURCE"
        echo "folder=$folder" >> "$GITHUB_OUTPUT"

    - id: compare
      name: Compare the runs
      shell: bash
      env:
        FOLDER: ${{ steps.install.outputs.folder }}
        OLD: ${{ inputs.old }}
        NEW: ${{ inputs.new }}
        CHECKS: ${{ inputs.checks }}
        MARGIN: ${{ inputs.margin }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        compare() {
          # xargs splits at blanks and honours quotes, but expands nothing.
          xargs -r printf '%s\0' <<< "$ARGUMENTS" > "$FOLDER/words" || return 2
          mapfile -d '' words < "$FOLDER/words"
          "$FOLDER/env/bin/python" -I -m rademacher compare "${words[@]}" \
            ${CHECKS:+"--checks=$CHECKS"} ${MARGIN:+"--margin=$MARGIN"} \
            --output "$FOLDER/report.md" --output "$FOLDER/result.json" \
            -- ${OLD:+"$OLD"} ${NEW:+"$NEW"}
        }
        status=0
        compare > "$FOLDER/log" 2>&1 || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"

        # The log quotes the user's data, which the runner must not take for its own commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
        printf '::stop-commands::%s\n%s\n::%s::\n' "$resume" "$(< "$FOLDER/log")" "$resume"

    # The last steps also run after a failure, so that an error replaces an earlier PASS.
    - id: report
      name: Write the summary
      if: ${{ !cancelled() }}
      shell: bash
      env:
        FOLDER: ${{ steps.install.outputs.folder }}
        STATUS: ${{ steps.compare.outputs.status }}
        COMMIT: ${{ github.event.pull_request.head.sha || github.sha }}
      run: |
        report=$(mktemp "$RUNNER_TEMP/rademacher.XXXXXX")
        # Status 0 alone is no verdict: --help has it too.
        if [[ $STATUS == [034] && -f $FOLDER/result.json ]]; then
          verdict=$(jq -r .verdict "$FOLDER/result.json")
          cat "$FOLDER/report.md" > "$report"
          echo "result=$FOLDER/result.json" >> "$GITHUB_OUTPUT"
        else
          verdict=error
          printf '### ERROR: the runs were not compared\n\n' > "$report"
          # Indented lines are shown as code, whatever they hold.
          if [[ -n $STATUS ]]; then tr '\r' '\n' < "$FOLDER/log" | sed 's/^/    /' >> "$report"; fi
          STATUS=2
        fi
        run=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID
        printf '\nFor commit %s, from [this run](%s).\n' "$COMMIT" "$run" >> "$report"
        cat "$report" >> "$GITHUB_STEP_SUMMARY"
        printf '%s\n' "verdict=$verdict" "status=$STATUS" "path=$report" >> "$GITHUB_OUTPUT"

    - id: comment
      name: Keep one comment up to date
      if: ${{ !cancelled() }}
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        REPORT: ${{ steps.report.outputs.path }}
        NAME: ${{ inputs.name }}
        COMMENT: ${{ inputs.comment }}
      run: |
        if [[ -z $PULL_REQUEST || $COMMENT == false ]]; then exit 0; fi
        marker="<!-- rademacher $(sha256sum <<< "$NAME" | cut -c -16) -->"
        {
          echo "$marker"
          # GitHub refuses more than 65,536 characters, which would leave the last verdict up.
          if (( $(wc -c < "$REPORT") < 65000 )); then
            cat "$REPORT"
          else
            printf '%.2000s\n\nThe rest is in the job summary.\n\n' "$(head -n 1 "$REPORT")"
            tail -n 1 "$REPORT"
          fi
        } > "$REPORT.comment"

        post() {
          issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
          ours=".user.login == \"github-actions[bot]\" and (.body | startswith(\"$marker\"))"
          ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq ".[] | select($ours) | .id") || return
          if [[ -z $ids ]]; then
            gh api --silent -X POST "$issues/$PULL_REQUEST/comments" -F "body=@$REPORT.comment" || return
          fi
          # Two runs at once can each have posted one.
          for id in $ids; do
            gh api --silent -X PATCH "$issues/comments/$id" -F "body=@$REPORT.comment" || return
          done
        }
        post || echo "::warning::Could not comment: that needs pull-requests: write, which a fork's token lacks. The verdict is in the job summary."

    - id: status
      name: Pass or fail
      if: ${{ !cancelled() }}
      shell: bash
      env:
        STATUS: ${{ steps.report.outputs.status }}
      run: exit "${STATUS:-2}"
