# Snakemake takes a file as up to date if .snakemake/ has no record of it, as when results/ was
# moved alone. These input functions add no input: they force the job where that is not safe.

from snakemake.io import IOFile

from kgcpipe.datasets.sources import SOURCE_DIGEST
from kgcpipe.planning.plan import digest


def rerun_unrecorded(pattern, is_current=lambda wildcards: False):
    def check(wildcards):
        output = IOFile(pattern.format(**wildcards))
        unrecorded = workflow.is_main_process and workflow.persistence.metadata(output) is None
        if unrecorded and not is_current(wildcards):
            workflow.dag.forcefiles.add(output)
        return []

    return check


def has_same_source(wildcards):
    """Reading a dataset again would repeat its trainings, so it keeps a record of its own."""
    kept = Path(DATASET.format(**wildcards), SOURCE_DIGEST)
    source = [source_settings(wildcards), contents(own_files(wildcards))]
    return kept.exists() and kept.read_text("utf-8") == digest(source)
