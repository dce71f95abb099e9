"""The files of a run folder."""

FORMAT_VERSION = 1

RECORD = "settings.json"
# The record is written last: a folder that has it is whole.
RUN_FILES = ("model.safetensors", "history.csv", "entities.parquet", "triples.parquet", RECORD)
CHECKPOINT = "checkpoint.safetensors"
