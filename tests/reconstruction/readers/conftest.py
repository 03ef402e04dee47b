import pytest

from jettopics.reconstruction.readers import read_events


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as the file `events`, which must give one batch."""

    def read(content, **options):
        path = tmp_path / "events"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (batch,) = read_events(path, **options)
        return batch

    return read
