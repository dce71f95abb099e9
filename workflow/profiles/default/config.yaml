# Snakemake finds this profile through the `profiles` link beside the Snakefile.

# A model that fails or diverges does not stop the others.
keep-going: true
# After an interruption the same command goes on, and trainings resume from their checkpoints.
rerun-incomplete: true
# Not `code` or `software-env`: reinstalling or pulling would repeat hours of training.
rerun-triggers: [mtime, params, input]
# The default scheduler starts a solver whenever a job ends.
scheduler: greedy
# To see why each job runs, add `--quiet host`.
quiet: [host, reason]
