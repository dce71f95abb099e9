# Names and inputs of studies. Their runs stay out of results/runs, where predictions look.

STUDY = "results/studies/{study}/{dataset}"
EVALUATION = "results/evaluations/{dataset}/{training}"


@plain_errors
def chosen_study(wildcards):
    study = settings.study(wildcards.study)
    study.refuse_overrides(settings.train.model_fields_set)
    return study


def study_runs(wildcards):
    """The record, ranks and metrics of each row and seed, in that order."""
    records = [
        Path(training_files(plan, wildcards.dataset, seed)[-1])
        for plan in chosen_study(wildcards).plans.values()
        for seed in settings.seeds
    ]
    folders = [
        EVALUATION.format(dataset=wildcards.dataset, training=record.parent.name)
        for record in records
    ]
    return {
        "records": list(map(str, records)),
        "ranks": [f"{folder}/ranks.parquet" for folder in folders],
        "metrics": [f"{folder}/metrics.json" for folder in folders],
    }
