site_name: asrkit
theme:
  name: readthedocs
nav:
  - index.md
  - Using a model:
      - transcribing.md
      - aligning.md
      - from-mfa.md
      - commands.md
      - grammars.md
      - pictures.md
  - Making a model:
      - training.md
      - new-language.md
      - language-models.md
      - encoders.md
      - cluster.md
  - Research and teaching:
      - lesson.md
      - research.md
      - estimators.md
      - architecture.md
  - Reference:
      - reference.md
      - api.md
      - audio.md
      - formats.md
      - written-forms.md
      - output.md
      - scoring.md
  - Measurements:
      - bundled-model.md
      - results.md
      - performance.md
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options:
              warn_unknown_params: false # Keywords that go into **settings are described one by one.
            docstring_section_style: list
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            separate_signature: true
            show_attribute_values: false
            show_labels: false
            show_root_heading: true
            show_source: false
