"""Short seeded runs of the fuzz targets. Those of the peers' models are in exchange/."""

import io
import random
import zipfile

import pytest

from fuzz_targets import REFUSALS, TARGETS
from mutations import mutated, with_other_bytes


@pytest.mark.parametrize("name", ["native", "attributes", "archive", "members"])
def test_a_mutated_file_is_refused_or_safe(name, tmp_path):
    target, draws, path = TARGETS[name], random.Random(0), tmp_path / "file"
    seeds = target.seeds()
    assert all(target.accepts(seed, path) for seed in seeds)
    mutate = with_other_bytes if name in ("native", "archive") else mutated
    accepted = sum(target.accepts(mutate(draws.choice(seeds), draws), path) for _ in range(300))
    assert 10 < accepted < 290


@pytest.mark.parametrize("name", ["json", "ubjson", "text"])
def test_the_long_runs_start_from_sound_files(name, tmp_path):
    assert all(TARGETS[name].accepts(seed, tmp_path / "file") for seed in TARGETS[name].seeds())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"(30, 2), }" + b" " * 11, b"(3000000000000, 2), }"),
        (b'"categories": [[1,', b'"categories": [[7,'),
        (b', "c", "d"]', b"]"),
        (b'"info": {', b'"info": {"self": 1, '),
        (b'"float"', b"[]"),
        (b'"categorical_feature": []', b'"categorical_feature": 1e39'),
    ],
    ids=[
        "vast shape",
        "no such column",
        "too few categories",
        "unknown field",
        "unknown kind",
        "no list",
    ],
)
def test_damage_to_a_data_file_is_named(tmp_path, old, new):
    seeds = [seed for seed in TARGETS["members"].seeds() if old in seed]
    assert seeds
    for seed in seeds:
        with pytest.raises(REFUSALS, match="is damaged"):
            TARGETS["members"].load(seed.replace(old, new), tmp_path / "file")


def test_an_archive_whose_members_lie_before_its_start(tmp_path):
    with zipfile.ZipFile(whole := io.BytesIO(), "w") as archive:
        archive.writestr("rows.csv", "1,2\n" * 100)
    data = whole.getvalue()
    for choice in (b"\0", b"\1"):
        assert not TARGETS["archive"].accepts(choice + data[:4] + data[300:], tmp_path / "file")
