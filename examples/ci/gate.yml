# Copy to .github/workflows/, and set RADEMACHER, TASK and MODEL.
name: Evaluation gate

on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  # The path of a clone, or git+https://HOST/OWNER/rademacher@COMMIT. The package is not on PyPI.
  RADEMACHER: ./old
  TASK: examples/ci/arithmetic.py
  MODEL: none

jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: old
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install inspect-ai and rademacher
        run: pip install inspect-ai "$RADEMACHER"
      - name: Evaluate both versions
        run: |
          inspect eval "old/$TASK" --model "$MODEL" --log-dir logs/main
          inspect eval "new/$TASK" --model "$MODEL" --log-dir logs/pr
      - name: Compare
        run: rademacher compare logs/main logs/pr --margin 0.02 --output comment.md
      - name: Post the verdict, also when the gate fails
        if: ${{ !cancelled() && hashFiles('comment.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
          IS_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          cat comment.md >> "$GITHUB_STEP_SUMMARY"
          # A fork's token cannot comment.
          if [ "$IS_FORK" = false ]; then gh pr comment "$PULL_REQUEST" --body-file comment.md; fi
