"""The shared server, found as users' code finds it: through `LTMN_URL`."""

import pytest

from ltmn_client import Client


@pytest.fixture(autouse=True)
def url(client, monkeypatch):
    monkeypatch.setenv("LTMN_URL", str(client.base_url))
    monkeypatch.delenv("LTMN_API_KEY", raising=False)
    return str(client.base_url)


@pytest.fixture
def ltmn(url):
    with Client() as connected:
        yield connected
