"""An embedding server that speaks OpenAI's API or Ollama's. Both take the same request."""

import http.client
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from math import isfinite
from urllib.parse import urlsplit

import orjson

from deja_host.discover.plugins import installed_plugins
from deja_host.errors import DejaError
from deja_host.settings import Settings
from deja_host.text.terminal import one_line

from .vectors import Source, Vector

#: Where Ollama and LM Studio listen, and what each calls its usual embedding model.
CANDIDATES = {
    "http://localhost:11434/api/embed": "nomic-embed-text",
    "http://localhost:1234/v1/embeddings": "text-embedding-nomic-embed-text-v1.5",
}

_LARGEST_REPLY = 64 << 20


class Unreachable(DejaError):
    """Nothing answers there."""


class Endpoint:
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        self.url, self.model, self.seconds = source.url or "", source.model, seconds
        self._key = key_for(source, settings)

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        body = orjson.dumps({"model": self.model, "input": list(texts)})
        # A socket's timeout bounds neither looking up the name nor a reply that trickles in.
        reply: Future[tuple[int, bytes]] = Future()
        threading.Thread(target=self._post, args=(body, reply), daemon=True).start()
        try:
            status, content = reply.result(self.seconds)
        except TimeoutError:
            raise Unreachable(f"{self.url} did not answer within {self.seconds:g} seconds") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise Unreachable(f"cannot reach {self.url}: {self._quoted(str(error))}") from None
        if status != 200:
            raise DejaError(f"{self.url} answered {status}: {self._complaint(status, content)}")
        try:
            return _vectors(content, len(texts))
        except ValueError, LookupError, TypeError, AttributeError:
            raise DejaError(f"{self.url} did not answer with one vector for each text") from None

    def _post(self, body: bytes, reply: Future[tuple[int, bytes]]) -> None:
        """`http.client` follows no redirect and uses no proxy, so text and key go to this URL alone."""
        url = urlsplit(self.url)
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            with closing(connect(url.netloc, timeout=self.seconds)) as connection:
                connection.request("POST", url.path + f"?{url.query}" * bool(url.query), body, headers)
                response = connection.getresponse()
                reply.set_result((response.status, response.read(_LARGEST_REPLY)))
        except Exception as error:
            reply.set_exception(error)

    def _complaint(self, status: int, content: bytes) -> str:
        if 300 <= status < 400:
            return "deja follows no redirect; put the final address in DEJA_EMBED_URL"
        if status in (401, 403):
            return "check DEJA_EMBED_KEY"
        return f"{self._quoted(content[:2000].decode(errors='replace'))} (model {self.model})"

    def _quoted(self, text: str) -> str:
        return one_line(text.replace(self._key, "…") if self._key else text, 200)


def named_source(settings: Settings) -> Source | None:
    """The endpoint in DEJA_EMBED_URL, which may be the server's base address."""
    if not (value := settings.text("DEJA_EMBED_URL")):
        return None
    try:
        url = urlsplit(value)
        port = url.port
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError
    except ValueError:
        raise DejaError("DEJA_EMBED_URL must be an address such as http://localhost:11434") from None
    # The address is written into the sidecar and into messages.
    if "@" in url.netloc or installed_plugins().redactor.text(url.query) != url.query:
        raise DejaError("DEJA_EMBED_URL holds a credential; put that in DEJA_EMBED_KEY")
    path = url.path.rstrip("/") or ("/api/embed" if port == 11434 else "/v1")
    value = url._replace(path=path + "/embeddings" * path.endswith("/v1"), fragment="").geturl()
    usual = "text-embedding-3-small" if _is_openai(value) else CANDIDATES.get(value, "nomic-embed-text")
    return Source(value, settings.text("DEJA_EMBED_MODEL") or usual)


def probe(settings: Settings) -> Source | None:
    """The first server on this machine that embeds a word."""
    refusals = []
    for url, usual in CANDIDATES.items():
        source = Source(url, settings.text("DEJA_EMBED_MODEL") or usual, probed=True)
        try:
            Endpoint(source, settings, 30).embed(["deja"])
        except Unreachable:
            continue
        except DejaError as error:
            refusals.append(str(error))
        else:
            return source
    if refusals:
        raise DejaError("; ".join(refusals) + "; DEJA_EMBED_MODEL names another model")
    return None


def key_for(source: Source, settings: Settings) -> str:
    """DEJA_EMBED_KEY belongs to DEJA_EMBED_URL, or without that to an endpoint that it once named."""
    named = named_source(settings)
    key = settings.text("DEJA_EMBED_KEY") if (named.url == source.url if named else not source.probed) else ""
    if not key and _is_openai(source.url or ""):
        key = settings.text("OPENAI_API_KEY")
    if not (key.isascii() and key.isprintable()):
        raise DejaError("the key for the embedding endpoint holds a character that no key has")
    return key


def _is_openai(address: str) -> bool:
    url = urlsplit(address)
    return url.scheme == "https" and url.netloc.lower() in ("api.openai.com", "api.openai.com:443")


def _vectors(content: bytes, count: int) -> list[Vector]:
    reply = orjson.loads(content)
    if "data" in reply:
        items = sorted(reply["data"], key=lambda item: item.get("index", 0))
        vectors = [item["embedding"] for item in items]
    else:
        vectors = reply["embeddings"]
    sound = all(len(vector) == len(vectors[0]) > 0 and isfinite(sum(vector)) for vector in vectors)
    if len(vectors) != count or not sound:
        raise ValueError
    return vectors
