"""From a run folder to its scorer. Each kind is imported late, since each is slow to import."""

from pathlib import Path

from kgcpipe.errors import KgcError
from kgcpipe.ranking.scorer import Scorer
from kgcpipe.runs.folder import read_record, read_tensors


def load_scorer(folder: Path) -> Scorer:
    record = read_record(folder)
    match record["kind"]:
        case "frequency":
            from kgcpipe.models.frequency import FrequencyScorer

            return FrequencyScorer(read_tensors(folder), record["entities"], record["relations"])
        case "neural":
            from kgcpipe.models.scorer import SCORER_TENSORS, NeuralScorer

            return NeuralScorer.restore(record["settings"], read_tensors(folder, SCORER_TENSORS))
        case "rerank":
            from kgcpipe.reranking import scorer

            return scorer.load_scorer(folder)
    raise KgcError(f"{folder} holds a model of the unknown kind '{record['kind']}'")
