from pathlib import Path

from kgcpipe.jobs.process import job

with job(snakemake.log[0], snakemake.threads) as threads:
    from kgcpipe.training.run import train_run

    from kgcpipe.jobs.needs import read_size

    dataset = Path(snakemake.input.summary).parent
    train_run(
        snakemake.params.job,
        int(snakemake.wildcards.seed),
        dataset,
        Path(snakemake.input.edges),
        dataset.parents[1] / "motifs" / dataset.name,
        Path(snakemake.output[0]).parent,
        device=snakemake.params.device,
        threads=threads,
        sized_for=read_size(Path(snakemake.input.summary)).triples,
        checkpoint_seconds=snakemake.params.checkpoint_seconds,
        title=f"{dataset.name}/{snakemake.params.name}/seed{snakemake.wildcards.seed}",
    )
