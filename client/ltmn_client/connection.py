"""HTTP to one server: its address and key, retries, and its errors as ours."""

import os
import random
import time
from functools import cache
from itertools import count
from typing import Any

import httpx
import msgspec

from ltmn_client.errors import LtmnError

DEFAULT_URL = "http://127.0.0.1:8000"
THIS_MACHINE = ("127.0.0.1", "::1", "localhost")  # a proxy would see the key, and then reach another machine
TIMEOUT = httpx.Timeout(300, connect=10)  # a comparison may take three times the longest solve
PASSING_CODES = (429, 503)
LOST = (httpx.NetworkError, httpx.RemoteProtocolError)
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 30.0
JITTER = random.SystemRandom()  # it leaves the seeded numbers of the caller alone

tls_context = cache(httpx.create_ssl_context)  # loading the certificates takes longer than many solves


def url_and_key(url: str | None, key: str | None) -> tuple[str, str]:
    """As given, or else from the environment."""
    url = url or os.environ.get("LTMN_URL") or DEFAULT_URL
    return url.strip(), (os.environ.get("LTMN_API_KEY", "") if key is None else key).strip()


class Connection:
    def __init__(self, url: str, key: str, retries: int) -> None:
        if not (key.isascii() and key.isprintable()):
            raise LtmnError("the API key has a character that no key has")
        if not url.lower().startswith(("http://", "https://")):
            raise LtmnError("the server's URL must begin with http:// or https://")
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise LtmnError(f"the server's URL is not valid: {error}") from None
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=TIMEOUT,
            verify=tls_context(),
            trust_env=base.host not in THIS_MACHINE,
        )
        self._retries = retries
        self._has_answered = False  # until then, nobody listening means a wrong URL rather than a restart

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, **request: Any) -> Any:
        response = self.send(method, path, **request)
        try:
            return msgspec.json.decode(response.content)
        except msgspec.DecodeError:
            raise LtmnError(f"{self._address} gave no JSON; is it an ltmn server?") from None

    def send(
        self, method: str, path: str, *, stream: bool = False, retry: bool = True, **request: Any
    ) -> httpx.Response:
        """A successful response. Any request may be sent twice, since those that make a job carry their own key."""
        try:
            built = self._http.build_request(method, path, **request)
        except httpx.InvalidURL as error:  # a query that is too long
            raise LtmnError(f"the request cannot be sent: {error}") from None
        for tries in count():
            give_up = not retry or tries >= self._retries
            pause = min(FIRST_PAUSE_SECONDS * 2**tries, LONGEST_PAUSE_SECONDS)
            try:
                response = self._http.send(built, stream=stream)
                self._has_answered = True
                if response.is_success:
                    break
                response.read()
            except httpx.RequestError as error:
                absent = isinstance(error, httpx.ConnectError) and not self._has_answered
                if give_up or absent or not isinstance(error, LOST):
                    raise LtmnError(f"no answer from ltmn at {self._address}: {error}") from error
            else:
                if give_up or response.status_code not in PASSING_CODES:
                    raise LtmnError(self._cause(response), response.status_code)
                asked = response.headers.get("Retry-After", "")
                pause = max(pause, int(asked) if asked.isdecimal() else 0)
            time.sleep(pause * JITTER.uniform(1, 1.25))
        return response

    @property
    def _address(self) -> str:
        return str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")

    def _cause(self, response: httpx.Response) -> str:
        try:
            return msgspec.json.decode(response.content, type=dict[str, str])["detail"]
        except (msgspec.DecodeError, KeyError):  # a proxy's page
            return f"{self._address} gave HTTP {response.status_code} {response.reason_phrase}"
