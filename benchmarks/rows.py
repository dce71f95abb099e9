"""What is timed, and against which peers."""

from dataclasses import dataclass, field
from typing import Any

from kgcpipe.datasets.catalogue import BUILTIN
from kgcpipe.planning.config import parse_config
from kgcpipe.settings.neural import NeuralSettings

LITERAL, PYKEEN = "literal", "PyKEEN"


@dataclass(frozen=True)
class Row:
    title: str
    work: str  # "step" or "epoch" of training, or else the name of a function in `module`
    variant: dict[str, Any]  # as under `variants` in a config
    peers: tuple[str, ...] = ()
    batch_sizes: dict[str, int] = field(default_factory=dict)  # by dataset
    module: str = "with_kgcpipe"
    dataset: str | None = None  # for a row that ignores the chosen datasets
    on_cpu: bool = True  # whether it runs by default there

    @property
    def trains(self) -> bool:
        return self.work in ("step", "epoch")

    def settings(self, dataset: str, **train: Any) -> NeuralSettings:
        if dataset in self.batch_sizes:
            train["batch_size"] = self.batch_sizes[dataset]
        config = parse_config({"variants": {"timed": self.variant}, "train": train})
        size = BUILTIN[dataset]
        settings = config.plan("timed").settings(size.entities, size.train)
        assert isinstance(settings, NeuralSettings)
        return settings


def _paper(model: str, **changes: Any) -> dict[str, Any]:
    return {"extends": model, "recipe": "paper", **changes}


# The `fast` recipe's width and batch, with the loss that PyKEEN has: it offers no relation
# prediction, and its regulariser would run over all entities.
_COMPLEX = {
    "extends": "complex",
    "train": {"negatives": "all", "examples": "queries", "n3": 0, "relation_prediction": 0},
}
_SHORT = {"extends": "compgcn", "train": {"epochs": 5}}
_TABLE = "Table of `compgcn` after 5 epochs"

ROWS = {
    "compgcn": Row("`compgcn` step", "step", _paper("compgcn"), (LITERAL, PYKEEN), {"wn18rr": 256}),
    **{
        f"clgat-{phi}": Row(
            f"`clgat` step, {phi}",
            "step",
            _paper("clgat", encoder={"composition": phi}),
            (LITERAL,),
        )
        for phi in ("sub", "mult", "corr")
    },
    "se-kgc-concat": Row("`se-kgc-concat` step", "step", _paper("se-kgc-concat"), (LITERAL,)),
    "conve": Row(
        "ConvE step", "step", _paper("compgcn", dim=200, encoder={"layers": 0}), (PYKEEN,)
    ),
    "complex": Row("`complex` epoch", "epoch", _COMPLEX, (PYKEEN,)),
    "clgat-epoch": Row("`clgat` epoch", "epoch", _paper("clgat"), on_cpu=False),
    "complex-evaluation": Row("`complex` evaluation", "evaluation", _COMPLEX, (PYKEEN,)),
    "compgcn-evaluation": Row("`compgcn` evaluation", "evaluation", _paper("compgcn"), (PYKEEN,)),
    "co-occurrence": Row(
        "Motif co-occurrence", "cooccurrence", _paper("se-kgc-concat"), module="in_process"
    ),
    "dry-run": Row("Dry run of the table", "dry_run", _SHORT, module="commands", dataset="wn18rr"),
    "snakemake": Row(f"{_TABLE}, Snakemake", "table", _SHORT, module="commands", dataset="nations"),
    "in-process": Row(
        f"{_TABLE}, one process", "table", _SHORT, module="in_process", dataset="nations"
    ),
}
