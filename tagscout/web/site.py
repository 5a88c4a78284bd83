"""What every route shares: the workspace's library, and the templates."""

import shlex
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from tagscout.core.errors import UserError
from tagscout.core.text import counted
from tagscout.library.library import Library
from tagscout.store.store import Store
from tagscout.web.addresses import address, picture_address
from tagscout.web.uploads import Uploads
from tagscout.web.wording import told

PAGE = 60  # photos or groups sent at a time

_templates = Environment(
    loader=PackageLoader("tagscout.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(address=address, picture_address=picture_address, counted=counted, told=told)
_templates.filters.update(percent="{:.0%}".format, shell=shlex.quote)


class NoRun(UserError):
    """The workspace has nothing to show, as yet."""


class Site:
    """One workspace, as the routes see it."""

    def __init__(self, workspace: Path, prefect_url: str | None, shared: bool) -> None:
        self.store, self.prefect_url, self.uploads = Store(workspace), prefect_url, Uploads()
        self.shared = shared  # whether other machines can reach the page
        self._opening = Lock()
        self._library: Library | None = None

    @property
    def library(self) -> Library:
        with self._opening:
            if self._library is None:
                try:
                    self._library = Library(self.store.root)
                except UserError as error:
                    raise NoRun(str(error)) from None
            return self._library

    @property
    def run_number(self) -> int:
        try:
            return self.library.last_run.number
        except UserError:
            return 0

    def page(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        return HTMLResponse(_templates.get_template(f"{template}.html").render(site=self, **values), status)


async def _site(request: Request) -> Site:
    return request.app.state.site


Here = Annotated[Site, Depends(_site)]
Start = Annotated[int, Query(ge=0, le=10**9)]  # where a page begins
