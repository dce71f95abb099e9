# Snakemake finds this profile through the `profiles` link beside the Snakefile.

__use_yte__: true
__definitions__:
  - import os

# Whatever --cores says: OpenMP jobs that share a core slow each other many times over.
resources:
  local_cores: ?os.process_cpu_count()
# kgcpipe holds a lock on each step that it runs, which no kill can leave behind.
nolock: true
# A model that fails or diverges does not stop the others.
keep-going: true
# After an interruption the same command goes on, and trainings resume from their checkpoints.
rerun-incomplete: true
# Changed settings and data reach Snakemake as the date of a trigger file.
rerun-triggers: [mtime]
# The default scheduler starts a solver whenever a job ends.
scheduler: greedy
# To see why each job runs, add `--quiet host`.
quiet: [host, reason]
