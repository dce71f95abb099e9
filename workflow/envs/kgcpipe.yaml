# The libraries that jobs use, for --software-deployment-method conda.
# kgcpipe itself comes from the installation that started the workflow.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - filelock
  - jinja2
  - matplotlib-base
  - numba
  - numpy >=2
  - pandas
  - platformdirs
  - pooch
  - pyarrow
  - pydantic >=2.7
  - pyoxigraph >=0.4
  - python-igraph
  - pytorch >=2.11
  - pyyaml
  - requests
  - safetensors
  - scipy >=1.13
  - threadpoolctl
  - tqdm
