site_name: embryo
site_description: Evolve a tiny network that, run in every cell, grows a picture and heals it
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the network
use_directory_urls: false  # so that the built site can be read from disk

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Glossary: glossary.md
  - Models:
      - model.md
      - search.md
      - epigenetic.md
  - Use:
      - commands.md
      - viewer.md
      - studies.md
      - library.md
  - Reference:
      - settings.md
      - files.md
      - api.md
  - Background:
      - architecture.md
      - benchmarks.md
      - from-2010.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences

watch: [src]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
