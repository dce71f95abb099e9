"""The built-in datasets, each pinned to a commit and a checksum."""

from dataclasses import dataclass, field

FILES = ("train.txt", "valid.txt", "test.txt")

_CONVE = (
    "https://raw.githubusercontent.com/TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca"
)
_CODEX = "https://raw.githubusercontent.com/tsafavi/codex/3132e426c2a6b643b70bad679905a3a6270be440/data/triples"


@dataclass(frozen=True)
class Builtin:
    """`checksums` has the SHA-256 of one archive or of three text files, by their path under
    `url`. A dataset without any ships in the package."""

    entities: int
    relations: int
    train: int
    url: str = ""
    checksums: dict[str, str] = field(default_factory=dict)


BUILTIN = {
    "wn18rr": Builtin(
        40_943,
        11,
        86_835,
        _CONVE,
        {"WN18RR.tar.gz": "1eb9152f804c140d163462c0d49f65e5a0b30ab5fbb375c5e3353c11a6249060"},
    ),
    "fb15k-237": Builtin(
        14_541,
        237,
        272_115,
        _CONVE,
        {"FB15k-237.tar.gz": "311df7930f842a02979eaa7a802484a6afe62303c07f915f1e6edbc30cbe05e8"},
    ),
    "kinship": Builtin(104, 25, 8_544),
    "nations": Builtin(14, 55, 1_592),
    "umls": Builtin(
        135,
        46,
        5_216,
        _CONVE,
        {"umls.tar.gz": "26223aa91f0ec8db2324e0f489b9a4425e04d1d0df72ce5cfd62af4b91aee6fd"},
    ),
    "codex-s": Builtin(
        2_034,
        42,
        32_888,
        _CODEX,
        {
            "codex-s/train.txt": "64f93b7f314f3936a6f65739721429db3f6a7c8f5a1e1104ec3bb544f7434f59",
            "codex-s/valid.txt": "3831c0e57daef03c3a18cdd1a72e370b496f696c5218883d35c7d2ab8a6a772c",
            "codex-s/test.txt": "27127fcb34688c4778e88a39ef3c9b540807da846021e9d9685660ac1838aca1",
        },
    ),
    "codex-m": Builtin(
        17_050,
        51,
        185_584,
        _CODEX,
        {
            "codex-m/train.txt": "d99c3437ab51690391a26d96976adf6e5494dba7ef6902e77000551bfa566556",
            "codex-m/valid.txt": "11c323096367354940846b9ed940c5dabddc1d20a70474222babe7e7fd28b28d",
            "codex-m/test.txt": "0575ce05e4ce915e395bb4f708e8df9547989dd4c8c71407cbfd78c19daffcf7",
        },
    ),
}
