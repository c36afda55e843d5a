"""Keep a study's data on every worker of a Dask cluster. Imported only when one is in use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, WorkerPlugin

from sklearn_discourse.study._shipping import delivered


class _Delivery(WorkerPlugin):
    """Unlike scattered data, a plugin is never evicted, and reaches workers that start later."""

    def __init__(self, token: str, contents: Any) -> None:
        self.token = token
        self.contents = contents

    def setup(self, worker: Any) -> None:
        delivered[self.token] = self.contents

    def teardown(self, worker: Any) -> None:
        delivered.pop(self.token, None)


@contextmanager
def on_every_worker(client: Client, token: str, contents: Any) -> Iterator[None]:
    """Make `contents` known under `token` on all workers, for the length of the block."""
    client.register_plugin(_Delivery(token, contents), name=token)
    try:
        yield
    finally:
        client.unregister_worker_plugin(token)
