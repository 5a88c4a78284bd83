"""The page's routes, put together."""

from pathlib import Path

from fastapi import FastAPI

from tagscout.web.guard import Guard


def page_app(workspace: Path, token: str | None = None, prefect_url: str | None = None) -> Guard:
    """The ASGI app. Without a `token` it answers on loopback names only."""
    return Guard(FastAPI(openapi_url=None), token)
