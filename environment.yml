# conda env create -f environment.yml && conda activate mirdx
# The dependencies are listed in pyproject.toml, and pinned in constraints.txt.
name: mirdx
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[test,docs]
