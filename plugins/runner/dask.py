"""A Dask cluster: processes on this machine, or the workers of a running scheduler."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from secrets import token_hex
from typing import Any

from tagscout.core.errors import UserError, check_positive, check_whole, missing_extra
from tagscout.core.protocols.running import Spread
from tagscout.plugins.runner.threads import cores, in_order

_unpacked: dict[str, Callable[[Any], Any]] = {}  # on a worker: the function at work, with the model that it loaded


@dataclass(frozen=True)
class Dask:
    """Each batch is a Dask task, which is given to another worker if its own dies."""

    address: str | None = None
    workers: int | None = None
    timeout: float = 60

    def __post_init__(self) -> None:
        if not find_spec("prefect_dask"):
            raise missing_extra("dask", "runner=dask")
        check_whole("runner.workers", self.workers, 1, nullable=True)
        check_positive("runner.timeout", self.timeout)

    @contextmanager
    def start(self) -> Iterator[Spread]:
        import dask

        with ExitStack() as stack:
            stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
            yield partial(self._spread, self._connect(stack))

    def _connect(self, stack: ExitStack) -> Any:
        from distributed import LocalCluster
        from prefect_dask import PrefectDaskClient

        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what matters is raised
        cluster = self.address or stack.enter_context(
            LocalCluster(
                n_workers=self.workers or cores(),
                threads_per_worker=1,
                memory_limit=0,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(PrefectDaskClient(cluster, timeout=self.timeout, set_as_default=False))
            client.wait_for_workers(self.workers or 1, self.timeout)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask cluster with workers answers at {self.address}: {error}. Start it, or mend runner.address."
            ) from None
        return client

    def _spread(self, client: Any, function: Callable[[Any], Any], items: Iterable[Any], /) -> Iterator[Any]:
        import cloudpickle
        from distributed import KilledWorker

        # The function travels once to each worker. It is a task, not scattered data, which would die with its holders.
        name = token_hex(8)
        packed = client.submit(bytes, cloudpickle.dumps(function), key=f"function-{name}")

        def submit(_: Any, item: Any) -> Any:
            return client.submit(_call, name, packed, cloudpickle.dumps(item), key=f"batch-{token_hex(8)}")

        try:
            yield from in_order(submit, ahead=4 * max(1, sum(client.nthreads().values())))(function, items)
        except (KilledWorker, CancelledError) as error:
            raise UserError(
                f"The Dask cluster gave up ({type(error).__name__}): its scheduler ended, or one batch killed several "
                "workers. See their logs, and run again: finished work is kept."
            ) from None


def _call(name: str, packed: bytes, item: bytes) -> Any:
    if (function := _unpacked.get(name)) is None:
        _unpacked.clear()
        function = _unpacked.setdefault(name, pickle.loads(packed))
    return function(pickle.loads(item))
