"""Who may use the service: the holder of a key, or a local user for as long as no key was ever made."""

import ipaddress
import re
from functools import lru_cache, partial

from cachetools import LRUCache
from starlette.datastructures import Headers

from app.cached import Cached
from app.errors import Unauthorized, Unavailable
from app.store import keys
from app.store.database import Database

OUTAGE_SECONDS = 900  # how long a key that was checked stays good while the database does not answer
PATIENCE_SECONDS = 0.25  # with the database, when there is such a check to fall back on
LONG_PATIENCE_SECONDS = 5.0
CACHED_KEYS = 10_000

HOST_AND_PORT = re.compile(r"(?:\[(.*)\]|([^:]*))(?::\d+)?")
FORWARDING = re.compile(r"forwarded|via|x-forwarded-.*|x-original-.*|.*-(real|client|connecting)-ip")


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Access:
    def __init__(self, database: Database, published_host: str | None) -> None:
        self._database = database
        self._published_host = published_host
        self._tenants: LRUCache[str | None, Cached[str | None]] = LRUCache(CACHED_KEYS)

    async def start(self) -> None:
        await self._tenant_of(None)

    async def tenant(self, headers: Headers, peer: str) -> str:
        """Whose request this is."""
        if "authorization" in headers:
            scheme, _, key = headers["authorization"].partition(" ")
            if scheme.lower() == "bearer" and (tenant := await self._tenant_of(keys.digest_of(key.strip()))):
                return tenant
            raise Unauthorized("the API key is unknown or revoked")
        if self._is_local(headers, peer) and (tenant := await self._tenant_of(None)):
            return tenant
        raise Unauthorized("an API key is needed, as `Authorization: Bearer KEY`; `ltmn keys create` makes one")

    def _is_local(self, headers: Headers, peer: str) -> bool:
        """Whether a program on this machine sent the request: not a proxy, nor a browser on a foreign page's behalf.

        A container sees every peer as its gateway, so there the address that its port is published on decides.
        """
        host = headers.get("host", "")
        name = HOST_AND_PORT.fullmatch(host)
        return (
            is_loopback(self._published_host or peer)
            and name is not None
            and is_loopback(name[1] or name[2] or "")
            and all(origin.lower() == f"http://{host.lower()}" for origin in headers.getlist("origin"))
            and not any(map(FORWARDING.fullmatch, headers.keys()))
        )

    async def _tenant_of(self, digest: str | None) -> str | None:
        check = self._tenants.get(digest)
        if check is None:
            read = partial(self._database.run, keys.tenant_of, digest)
            check = self._tenants[digest] = Cached(read, keys.TRUSTED_SECONDS)
        recent = check.age < OUTAGE_SECONDS
        if await check.refresh(PATIENCE_SECONDS if recent else LONG_PATIENCE_SECONDS) or recent:
            return check.value
        raise Unavailable("the key cannot be checked, because the database cannot be reached")
