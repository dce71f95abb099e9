"""Train the ranker on examples, and keep the epoch that is best on valid."""

import logging
import math
import time
from copy import deepcopy
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from kgcpipe.reranking.examples import Examples
from kgcpipe.reranking.network import Ranker
from kgcpipe.settings.rerank import RankerSettings
from kgcpipe.training.device import has_fast_bfloat16
from kgcpipe.training.optimizer import linear_schedule

log = logging.getLogger(__name__)

BATCH = 32  # queries
LEARNING_RATE, WEIGHT_DECAY, WARM_UP = 0.004, 0.05, 0.1


def ranking_loss(scores: Tensor, correct: Tensor, present: Tensor) -> Tensor:
    """Cross-entropy of each answer against the wrong candidates alone, as ranks are filtered."""
    rivals = scores.masked_fill(correct | ~present, -1e4).logsumexp(1, keepdim=True)
    return (F.softplus(rivals - scores) * correct).sum() / len(scores)


def fit_ranker(
    train: Examples, valid: Examples, num_relations: int, settings: RankerSettings, seed: int
) -> tuple[Ranker, list[dict[str, Any]]]:
    """The ranker and a row for each epoch. `num_relations` includes inverses."""
    torch.manual_seed(seed)
    ranker = Ranker(train.features.shape[2], num_relations, settings)
    ranker.fit_scales(train.features, train.present, train.relations)
    fast = has_fast_bfloat16(torch.device("cpu"))
    dtype = torch.bfloat16 if fast else torch.float32
    scaled, valid_scaled = (
        torch.cat([ranker.scale(rows).to(dtype) for rows in examples.features.split(BATCH)])
        for examples in (train, valid)
    )
    optimizer = torch.optim.AdamW(
        ranker.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    steps = math.ceil(len(scaled) / BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: linear_schedule(step, steps * settings.epochs, WARM_UP)
    )
    history: list[dict[str, Any]] = []
    for epoch in range(1, settings.epochs + 1):
        started, total = time.monotonic(), 0.0
        # Members that see the queries in different orders err in different ways.
        orders = [torch.randperm(len(scaled)).split(BATCH) for _ in ranker.members]
        for batches in zip(*orders, strict=True):
            optimizer.zero_grad()
            for member, rows in zip(ranker.members, batches, strict=True):
                present = train.present[rows]
                with torch.autocast("cpu", enabled=fast):
                    scores = member(scaled.index_select(0, rows), present, train.relations[rows])
                loss = ranking_loss(scores, train.correct[rows], present)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(member.parameters(), 1.0)
                total += loss.item() / (steps * settings.members)
            optimizer.step()
            schedule.step()
        seconds = round(time.monotonic() - started, 3)

        parts = (rows.split(BATCH) for rows in (valid_scaled, valid.present, valid.relations))
        with torch.no_grad(), torch.autocast("cpu", enabled=fast):
            mrr = valid.mrr(torch.cat([ranker(*part) for part in zip(*parts, strict=True)]))
        log.info("Ranker epoch %d: loss %.4f, valid MRR %.4f", epoch, total, mrr)
        if all(mrr > row["valid_mrr"] for row in history):
            best = deepcopy(ranker)
        history.append({"epoch": epoch, "seconds": seconds, "loss": total, "valid_mrr": mrr})
    return best, history
