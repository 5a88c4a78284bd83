"""Turns a plain function into a cached Prefect task over the store."""

import hashlib
import json
import time
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, get_type_hints

from prefect import Task, get_run_logger

from tagscout.conf.plugin import Plugin, code_hash
from tagscout.store import outputs
from tagscout.store.outputs import Key
from tagscout.tasks.checks import check
from tagscout.tasks.run import Run

# An upgrade may change any code that stages call, so it computes them again. Embedded pictures are kept apart.
CODE = [code_hash(f"tagscout.{layer}") for layer in ("core", "library", "tasks")]


def stage(function: Callable[..., Any]) -> Callable[..., Key]:
    """Make `function(run, **inputs)` a stage, which is called with keys and returns the key of its output.

    A `Plugin` input arrives instantiated, and a `Key` arrives loaded as the type that the function asks for
    (ask for `Key` to get the key itself). Other inputs are JSON values. The output's key is a hash of the code
    and the inputs, except those whose name begins with an underscore.
    """
    name, hints = function.__name__, get_type_hints(function)

    def resolve(run: Run, parameter: str, value: Any) -> Any:
        if isinstance(value, Plugin):
            return value if hints[parameter] is Plugin else value.build()
        if isinstance(value, Key) and hints[parameter] is not Key:
            return outputs.load(run.store, value, hints[parameter])
        return value

    def compute(run: Run, key: Key, inputs: dict[str, Any], upstream: dict[str, Key]) -> None:
        plugins = [value for value in inputs.values() if isinstance(value, Plugin)]
        with run.working_on(name):
            start = time.perf_counter()
            arguments = {parameter: resolve(run, parameter, value) for parameter, value in inputs.items()}
            output = function(run, **arguments)
            check(name, output, plugins, lambda earlier: outputs.load(run.store, upstream[earlier]))
            outputs.save(run.store, key, output)
            run.computed[key] = seconds = time.perf_counter() - start
            outputs.describe(run.store, key, seconds=seconds, started_from=run.started_from.get(name))
        get_run_logger().info("Computed %s in %.1f s. %s", key, seconds, " ".join(map(str, plugins)))

    # Prefect walks through a task's parameters, so it gets only the keys, from which it draws the graph's edges.
    def as_task(key: Key, upstream: dict[str, Key], run: Run, work: Callable[[], None]) -> Key:
        if not outputs.exists(run.store, key):
            work()
        return key

    cached = Task(
        as_task,
        name=name,
        task_run_name=name,
        description=function.__doc__,
        cache_key_fn=lambda _, given: given["run"].tokens.of(given["key"]),
    )

    def call(run: Run, **inputs: Any) -> Key:
        hashed = {parameter: value for parameter, value in inputs.items() if not parameter.startswith("_")}
        recipe = json.dumps([CODE, hashed], sort_keys=True, default=Plugin.fingerprint)
        key = Key(f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:20]}")
        parts = chain(inputs.items(), *(value.items() for value in inputs.values() if isinstance(value, dict)))
        upstream = {parameter: value for parameter, value in parts if isinstance(value, Key)}
        stored = cached.with_options(result_storage=run.store.root / "prefect")
        return stored(key, upstream, run, partial(compute, run, key, inputs, upstream))

    return call
