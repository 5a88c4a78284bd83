"""Prefect flows: they order the tasks and publish reports."""

import logging
import os

# Prefect reads these when it is imported. Its own log goes to its UI; the terminal gets progress and one summary.
os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
os.environ.setdefault("PREFECT_LOGGING_EXTRA_LOGGERS", "tagscout")
os.environ.setdefault("PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW", "ignore")
# Talk with a server on this machine must not go out through a proxy.
os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))

if not logging.getLogger("tagscout").level:
    logging.getLogger("tagscout").setLevel(logging.INFO)
