from collections import Counter
from itertools import islice

import pytest

from jettopics.analysis import InputError, Study, plan, produce
from jettopics.analysis.production.backgrounds import drawn_events


@pytest.fixture
def planned(tmp_path):
    """Two files of 100 background events, each of which is one pion with a pT of its own."""
    for file in range(2):
        events = (f"{1 + 100 * file + event} 0 0 0.14 211 1\nend\n" for event in range(100))
        (tmp_path / f"{file}.pu14").write_text("".join(events))
    return plan(Study.model_validate({"jets": 2001, "embedding": {"files": f"{tmp_path}/*.pu14"}}))


def test_every_shard_draws_from_all_files_alike(planned):
    files = planned.requests[-1].recipe.embedding.files

    def drawn(seed, batches):
        return [
            px
            for batch in islice(drawn_events(files, seed), batches)
            for px in batch.particles.px[:, 0].to_list()
        ]

    assert Counter(drawn(1, 8)) == dict.fromkeys(range(1, 201), 2)
    assert len({px for seed in range(20) for px in drawn(seed, 1)}) == 200


def test_too_few_background_events_are_refused_before_any_is_generated(planned, tmp_path):
    with pytest.raises(InputError, match="200 background events are too few for 2,001 jets"):
        produce(planned, tmp_path / "out", progress=False)
    assert not (tmp_path / "out" / "shards").exists()
