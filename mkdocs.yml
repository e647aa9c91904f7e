site_name: armlab
site_description: Build image pipelines and open models in JupyterLab, and watch their memory and time
site_dir: build/site
use_directory_urls: false  # so that the site also opens from a folder
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/root_pages.py]

nav:
  - Start here: index.md
  - Guides:
      - Draw a pipeline in the Lab: lab.md
      - Build a pipeline in Python: pipelines.md
      - Read images, frames and labels: sources.md
      - Use videos, sounds and cameras: clips.md
      - Open a model: models.md
      - Open an ONNX model: onnx.md
      - Quantising: quantising.md
      - Detect, crop and classify: doorbell.md
      - Inspect parts and find motion: inspection.md
      - Spot keywords: keywords.md
      - See memory and time: views.md
      - Take the course: course.md
      - Follow an operator's arithmetic: explorer.md
      - Watch a NEON kernel work: microscope.md
      - Fit a memory budget: streaming.md
      - Work from the command line: command-line.md
      - Process many images: dask.md
      - Run on a GPU: backends.md
      - Add operators and delegates: extending.md
      - Use armlab with LiteRT: litert.md
      - Compile for an Arm core: targets.md
      - Compute in float16: float16.md
      - Count instructions and estimate time: estimates.md
      - Run on a board through ssh: boards.md
      - Export a plan as C: export.md
      - Fit a microcontroller: microcontrollers.md
      - Install on a board: arm-board.md
  - Reference:
      - Python API: api.md
      - Operators: operators.md
      - Arithmetic, reductions and shapes: network-operators.md
      - Tensors: tensors.md
      - Memory planners: planners.md
      - Limits and faults: limits.md
      - Performance: performance.md
      - Names from other runtimes: names.md
      - Glossary: glossary.md
      - Changelog: CHANGELOG.md
  - Inside armlab:
      - Architecture: architecture.md
      - The compiler: compiler.md
      - Kernels: kernels.md
      - Contributing: CONTRIBUTING.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the site loads nothing from elsewhere
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: white
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: black

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null  # the docstrings are plain Markdown
            filters: ["!^_"]
            heading_level: 3
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            inherited_members: true
            show_if_no_docstring: true
            show_attribute_values: false
            show_root_full_path: false
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
