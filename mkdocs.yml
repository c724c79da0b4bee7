site_name: careo
site_description: Which model is really better, by how much, and why?
# The built site opens from a folder, with no server.
use_directory_urls: false

theme:
  name: readthedocs
  highlightjs: false

hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/

nav:
  - Start: index.md
  - Tutorials:
      - From one split to the answer: tutorial.md
      - Noise, bias and variance: tutorial-bias-variance.md
  - How-to guides:
      - Coming from scikit-learn: from-scikit-learn.md
      - Read a table: tables.md
      - Choose the models: models.md
      - Compare tuned models: tuning.md
      - Respect groups and time: groups-and-time.md
      - Act on findings: findings.md
      - Find out why a model errs: analyses.md
      - Find which columns matter: columns.md
      - Find where the winner loses: segments.md
      - Choose a model and predict: decisions.md
      - Write a report: reports.md
      - Keep and resume a run: runs.md
      - Run on a cluster: dask.md
      - Compare models trained elsewhere: outside-predictions.md
      - Gate a release: gate.md
      - Compare across data sets: across-datasets.md
  - Explanation:
      - Methods: methods.md
      - Measured error rates: calibration.md
      - Intervals on one test set: fixed-test-set.md
      - Shared work: engines.md
      - Speed: speed.md
      - Design: design.md
  - Reference:
      - Python API: api.md
      - Splits, metrics and commands: reference.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
      pygments_style: default
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/hooks.py]
            inherited_members: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
