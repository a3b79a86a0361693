import pytest

from tests.core.review.opinion.reader import Readers


@pytest.fixture
def readers(shop, home, monkeypatch):
    return Readers(home, monkeypatch)
