import pytest

from kgcpipe.errors import KgcError
from kgcpipe.graph.catalogue import MOTIFS
from kgcpipe.planning.config import parse_config
from kgcpipe.planning.studies import builtin_studies

HEADS = {"encoder.heads": [1, 2]}


def mine(**study):
    return {"studies": {"mine": {"extends": "clgat", **study}}}


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        (mine(gird=HEADS), ["studies.mine.gird", "'grid'"]),
        (mine(), ["studies.mine", "not 1"]),
        (mine(grid={"dim": []}), ["studies.mine.grid.dim", "at least 1"]),
        (mine(grid={f"key{n}": [1, 2] for n in range(60)}), ["2 to 500 rows"]),
        (mine(grid={"encoder.head": [1, 2]}), ["'mine'", "'encoder.head'", "'heads'"]),
        (mine(grid={"decoder.kernel": [3, 99]}), ["'decoder.kernel=99'", "at most"]),
        (mine(grid={"recipe": ["fast", "papr"]}), ["'papr'", "'paper'"]),
        (mine(grid=HEADS, extends="clagt"), ["'clagt'", "'clgat'"]),
        (mine(grid=HEADS, extends=None), ["'mine'", "needs 'extends'"]),
        (mine(grid=HEADS, reference="heads=2"), ["reference", "'encoder.heads=2'"]),
        (mine(variants={"a": {}, "$b$": {}}), ["studies.mine.variants.$b$"]),
        ({"studies": {"../up": {"extends": "clgat", "grid": HEADS}}}, ["../up"]),
    ],
)
def test_a_fault_is_one_line_with_the_way_out(raw, words):
    with pytest.raises(KgcError) as caught:
        parse_config(raw)
    message = str(caught.value)
    assert "\n" not in message
    assert [word for word in words if word not in message] == []


def test_each_variant_meets_each_point_and_pastes_as_the_same_model():
    variants = {"plain": {}, "motifs": {"extends": "se-kgc-concat", "encoder": {"heads": 3}}}
    grid = {"encoder": {"heads": [1, 2], "composition": "corr"}}
    study = parse_config(mine(variants=variants, grid=grid)).study("mine")
    assert list(study.rows) == [f"{v} encoder.heads={n}" for v in variants for n in (1, 2)]
    assert study.reference == "plain encoder.heads=1"
    last = study.plans["motifs encoder.heads=2"].by_size["tiny"]
    assert (last.encoder.heads, last.encoder.composition) == (2, "corr")
    assert last.features.combine == "concat"
    for label, row in study.rows.items():
        pasted = parse_config({"variants": {"pasted": row.definition}}).plan("pasted")
        assert pasted == study.plans[label]


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_the_rows_of_each_built_in_study_are_different_models(recipe):
    config = parse_config({"recipe": recipe})
    for name in builtin_studies():
        plans = config.study(name).plans.values()
        assert len({plan.by_size["sparse"].model_dump_json() for plan in plans}) == len(plans), name


def test_references_share_the_training_of_the_model_that_they_study():
    config = parse_config({})
    swept = ["decoders", "temperature", "clusters", "loss-weights", "depth"]
    for name, model in [
        *((f"clgat-{s}", "clgat") for s in swept),
        ("se-kgc-motifs", "se-kgc-concat"),
    ]:
        study = config.study(name)
        assert study.plans[study.reference] == config.plan(model), name


def test_each_motif_is_left_out_once():
    plans = parse_config({}).study("se-kgc-motifs").plans
    for motif in MOTIFS:
        assert set(MOTIFS) - set(plans[f"no-{motif}"].by_size["tiny"].motifs) == {motif}


def test_a_setting_cannot_be_both_varied_and_overridden():
    study = parse_config({}).study("precision")
    study.refuse_overrides({"epochs"})
    with pytest.raises(KgcError, match=r"varies train\.precision"):
        study.refuse_overrides({"epochs", "precision"})
