import csv

import numpy as np
import pytest
from toy_mixtures import Mixtures, both_kappas

from jettopics.topics.histogram import Histogram


@pytest.fixture(scope="session")
def mixtures():
    return Mixtures


@pytest.fixture(scope="session")
def numbers():
    return both_kappas


@pytest.fixture(scope="session")
def authors(shared):
    with (shared / "reference/paper/pt80100.csv").open() as file:
        return {row[0]: Histogram.from_counts(np.array(row[1:101], dtype=float)) for row in csv.reader(file)}
