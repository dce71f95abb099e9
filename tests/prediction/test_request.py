"""Names and requests, which need no model."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from kgcpipe.datasets.dataset import save_dataset
from kgcpipe.errors import KgcError
from kgcpipe.prediction.names import entity_ids, of_type, relation_ids
from kgcpipe.prediction.request import check_request, make_request
from kgcpipe.settings.predict import PredictSettings
from tests.toys import dataset_of, named_dataset

TRIPLES = np.array([(0, 0, 1), (2, 1, 3), (1, 2, 3)])
DATASET = named_dataset(
    ["=A:1", "A:2", "B:1", "B:2"],
    ["biolink:treats", "http://a.org/ns#part_of", "ro:part_of"],
    *np.split(TRIPLES, 3),
    label=["Aspirin", "Pain", "A:2", "Cold"],
    aliases=[["ASA", "DB00945", "asa"], ["ache", "COLD"], ["ache", "Pain"], []],
    types=[["biolink:Drug"], ["biolink:Disease", "Sign"], [], ["biolink:Disease"]],
)


def test_an_id_beats_a_label_and_a_label_an_alias():
    typed = {"A:2": 1, "'=A:1": 0, "Pain": 1, "DB00945": 0, "aspirin": 0, "Asa": 0, "": -1}
    assert entity_ids(DATASET, typed).tolist() == list(typed.values())
    assert relation_ids(DATASET, ["treats", "Treats", "ro:part_of"]).tolist() == [0, 0, 2]
    assert of_type(DATASET, "disease").tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("find", "name", "choices"),
    [
        (entity_ids, "ache", "'A:2' ('Pain'), 'B:1' ('A:2')"),
        (entity_ids, "cold", "'A:2' ('Pain'), 'B:2' ('Cold')"),
        (relation_ids, "part_of", "'http://a.org/ns#part_of', 'ro:part_of'"),
    ],
)
def test_an_ambiguous_name_lists_the_choices(find, name, choices):
    with pytest.raises(KgcError) as error:
        find(DATASET, [name])
    assert str(error.value).endswith(f"Name one: {choices}.")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"relation": "treets"}, "no relation 'treets'. The nearest names are 'treats'"),
        ({"tail": "Asprin"}, "no entity 'Asprin'. The nearest names are 'Aspirin'"),
        ({"head_type": "Drugs"}, "no type 'Drugs'"),
        ({"queries": "absent.csv"}, "absent.csv"),
        ({"queries": {"path": "queries.csv", "encoding": "latin-1"}}, r"'Pâin' \(query 3\)"),
        ({"k": 10**7}, "the limit is"),
    ],
)
def test_a_bad_request_is_found_without_a_model(tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(tmp_path)
    save_dataset(DATASET, tmp_path)
    (tmp_path / "queries.csv").write_text("head,relation\nASA,treats\nPâin,treats", "latin-1")
    check_request(tmp_path, PredictSettings(relation="treats"))
    with pytest.raises(KgcError, match=message):
        check_request(tmp_path, PredictSettings.model_validate(settings))


def test_checking_a_request_imports_no_torch():
    code = "import sys, kgcpipe.prediction.request; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_default_request_is_not_too_large_for_any_number_of_relations(caplog):
    dataset = dataset_of([(0, 20_000, 1)], [(1, 0, 2)], [(2, 0, 3)], 99, 20_001)
    relations = make_request(dataset, pd.DataFrame({"head": [""]}), 50).queries[:, 1]
    assert relations.tolist() == [*range(999), 20_000]
    assert "Of 20001 relations, the 1000 largest" in caplog.text
    one_head = pd.DataFrame({"head": ["e000001"]})
    assert len(make_request(dataset, one_head, 50).queries) == 20_001
    with pytest.raises(KgcError, match="1,000,050 links"):
        make_request(dataset, one_head, 50, min_probability=0)
