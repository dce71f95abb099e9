# For --software-deployment-method conda. Jobs import kgcpipe itself from where Snakemake found it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
