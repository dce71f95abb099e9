"""The losses as printed, on dense label rows."""

from collections import defaultdict

import torch
import torch.nn.functional as F

from tests.literal.model import as_complex


def answers_by_query(graph):
    answers = defaultdict(list)
    for entity, relation, answer in graph.edges[: -graph.num_entities].tolist():
        answers[entity, relation].append(answer)
    return answers


def dense_labels(answer_lists, num_entities):
    labels = torch.zeros(len(answer_lists), num_entities)
    for row, answers in enumerate(answer_lists):
        labels[row, answers] = 1
    return labels


def literal_loss(model, entities, relations, answers, labels, prototypes=None, kept=None):
    """`answers` has one answer to each query. `prototypes` is (centres, each entity's cluster)."""
    train, contrast = model.settings.train, model.settings.contrast
    (inputs, input_relations), (outputs, output_relations) = model.encode(kept)
    heads, steps = outputs[entities], output_relations[relations]
    loss = main_loss(train, model.scores(heads, steps, outputs), labels)

    is_complex = model.settings.decoder.name == "complex"
    numbers = as_complex if is_complex else torch.positive
    if train.n3:
        cubes = sum(numbers(part).abs().pow(3).sum() for part in (heads, steps, outputs[answers]))
        loss = loss + train.n3 * cubes / len(entities)
    if train.relation_prediction:
        ends = numbers(heads) * numbers(outputs[answers]).conj()
        logits = (ends @ numbers(output_relations).T).real
        loss = loss + train.relation_prediction * F.cross_entropy(logits, relations)

    def info_nce(anchors, keys, own):
        logits = F.normalize(anchors) @ F.normalize(keys).T / contrast.temperature
        return F.cross_entropy(logits, own)

    if contrast.alpha:
        own = torch.arange(len(output_relations), device=outputs.device)
        of_relations = info_nce(output_relations, input_relations, own)  # Eq. 13
        neighbours = info_nce(heads, inputs, entities) + contrast.omega * of_relations  # Eq. 12, 14
        loss = loss + contrast.scale * contrast.alpha * neighbours
    if contrast.beta:  # Eq. 15
        centres, cluster_of = prototypes
        loss = loss + contrast.scale * contrast.beta * info_nce(
            heads, centres, cluster_of[entities]
        )
    return loss


def main_loss(train, scores, labels):
    if train.loss == "cross-entropy":
        targets = labels / labels.sum(1, keepdim=True)
        return F.cross_entropy(scores, targets, label_smoothing=train.label_smoothing)
    smoothed = (1 - train.label_smoothing) * labels + train.label_smoothing / labels.shape[1]
    return F.binary_cross_entropy_with_logits(scores, smoothed)
