import pytest


@pytest.fixture
def text_file(tmp_path):
    def text_file(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return text_file
