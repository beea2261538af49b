"""What the PySpark examples need of a node: where a container's table is, and a way to store documents."""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import islice
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

BATCH_DOCUMENTS = 5000
BUSY_TRIES = 60


@dataclass(frozen=True)
class Database:
    """It holds the node's address and key, so that they reach the executors with it."""

    name: str
    url: str = os.environ.get("FRESHET_URL", "http://127.0.0.1:8081")
    key: str = field(default_factory=lambda: os.environ["FRESHET_KEY"], repr=False)

    def table(self, container: str) -> str:
        """Brings a container's Delta table up to date, and returns its location."""
        name = quote(f"freshet.{self.name}.{container}")
        return str(
            self._call(f"/api/2.1/unity-catalog/tables/{name}")["storage_location"]
        )

    def upsert(self, container: str, documents: Iterable[str]) -> None:
        """Stores JSON texts, or raises. Repeating it does no harm, so Spark may retry a task."""
        path = f"/dbs/{quote(self.name)}/colls/{quote(container)}/import?upsert=true"
        remaining = iter(documents)
        while batch := list(islice(remaining, BATCH_DOCUMENTS)):
            self._import(path, batch)

    def _import(self, path: str, batch: list[str]) -> None:
        for _ in range(BUSY_TRIES):
            answer = self._call(path, "".join(f"{line}\n" for line in batch).encode())
            for failure in answer.get("failures", []):
                raise RuntimeError(
                    f"{failure['message']}: {batch[failure['line'] - 1]:.200}"
                )
            batch = batch[answer["lines"] :]
            if not batch:
                return
            if (stopped := answer.get("stopped")) and stopped[
                "status"
            ] != HTTPStatus.TOO_MANY_REQUESTS:
                raise RuntimeError(stopped["message"])
            time.sleep(1)
        raise RuntimeError(f"{self.url} stays too busy to take documents")

    def _call(self, path: str, body: bytes | None = None) -> Any:
        request = Request(
            self.url.rstrip("/") + path, body, {"Authorization": f"Bearer {self.key}"}
        )
        for _ in range(BUSY_TRIES):
            try:
                with urlopen(request, timeout=300) as response:
                    return json.load(response)
            except HTTPError as error:
                if error.code != HTTPStatus.TOO_MANY_REQUESTS:
                    raise RuntimeError(
                        f"{path}: {error.code} {error.read().decode()}"
                    ) from None
            time.sleep(1)
        raise RuntimeError(f"{self.url} stays too busy to answer")
