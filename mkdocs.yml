site_name: rademacher
site_description: Measure many things on one sample, pick one, and get a guarantee that survives the pick.
strict: true
use_directory_urls: false  # So that the site also opens from a folder.
exclude_docs: /hooks/
not_in_nav: /repository/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # Fonts would be fetched.
  features: [content.code.copy, navigation.footer, navigation.tabs]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as on a code host.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

hooks:
  - docs/hooks/generated.py
  - docs/hooks/mathematics.py
  - docs/hooks/sources.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/hooks/docstrings.py]
            filters: ["!^_", "!^(view|draw|small_print)$"]
            line_length: 80
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/first-steps.md
      - tutorials/lecture.md
      - tutorials/exercises.md
  - Guides:
      - Which is best?:
          - guides/select.md
          - guides/metrics.md
          - guides/benchmarks-of-tasks.md
          - guides/bootstrap.md
          - guides/scale.md
      - Is the new run worse?:
          - guides/compare.md
          - guides/suite.md
          - guides/action.md
      - Can I stop evaluating?: guides/race.md
      - Has it fallen?: guides/watch.md
      - I tuned on my data: guides/seal.md
      - What is the true p99?: guides/cdf.md
      - Which threshold?: guides/threshold.md
      - Where is my model worst?: guides/slices.md
      - Which model wins the votes?: guides/arena.md
      - How bad can this model be?:
          - guides/models.md
          - guides/cross-validation.md
          - guides/any-model.md
          - guides/routes.md
          - guides/pac-bayes.md
          - guides/networks.md
          - guides/coded-network.md
      - How good is the best rule?: guides/rules.md
      - How complex is this class?:
          - guides/theory.md
          - guides/beyond-rademacher.md
          - guides/experiments.md
      - guides/refusals.md
  - Reference:
      - reference/commands.md
      - Python:
          - Index: reference/api.md
          - reference/python/data.md
          - reference/python/select.md
          - reference/python/compare.md
          - reference/python/race.md
          - reference/python/quantiles.md
          - reference/python/arena.md
          - reference/python/models.md
          - reference/python/classes.md
          - reference/python/complexity.md
          - reference/python/results.md
      - reference/input.md
      - reference/logs.md
      - reference/checks.md
      - reference/output.md
      - reference/state-file.md
      - architecture.md
  - Proofs:
      - Picks and metrics:
          - proofs/bounds.md
          - proofs/adaptive.md
          - proofs/ranks.md
          - proofs/arena.md
          - proofs/cost.md
          - proofs/counts.md
          - proofs/ratios.md
          - proofs/auc.md
          - proofs/strata.md
          - proofs/tries.md
          - proofs/judge.md
      - Gates and races:
          - proofs/gate.md
          - proofs/worse.md
          - proofs/arms-and-repeats.md
          - proofs/quantile-difference.md
          - proofs/race.md
          - proofs/watch.md
      - Quantiles and searches:
          - proofs/cdf.md
          - proofs/threshold.md
          - proofs/slices.md
          - proofs/rules.md
      - Models:
          - proofs/routes.md
          - proofs/margins.md
          - proofs/networks.md
          - proofs/coded-network.md
      - Complexity:
          - proofs/theorems.md
          - proofs/classes.md
          - proofs/growth.md
          - proofs/lipschitz.md
          - proofs/gaussian.md
          - proofs/local.md
  - Evidence:
      - evidence/audit.md
      - evidence/benchmarks.md
  - Glossary: glossary.md
