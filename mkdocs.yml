site_name: infostream
site_description: Mutual information, entropy, divergence and transfer entropy, at once or from a stream
use_directory_urls: false  # so that the site opens from its files

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Case studies:
      - Watching sensors: case-sensors.md
      - Finding what drives what: case-drivers.md
      - Choosing features: case-features.md
  - Guides:
      - Choosing: choosing.md
      - Real data: real-data.md
      - Streams: streams.md
      - Tests: tests.md
      - Networks: networks.md
      - Features: features.md
      - Monitoring: monitoring.md
      - The MQTT service: service.md
      - Deployment: deployment.md
  - Look-up:
      - Reference: reference.md
      - Methods: methods.md
      - Benchmarks: benchmarks.md
      - Snapshot format: snapshots.md
      - Architecture: architecture.md

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
