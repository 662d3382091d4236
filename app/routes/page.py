"""The page at `/`: its own files, and the chart library from the package that ships it."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parent.parent / "page"
HEADERS = {
    # Plotly needs inline styles. No script runs but those of this server, and nothing is sent to any other.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; "
        "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # a browser asks before each reuse, so it never mixes the modules of two versions
}


class PageFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(HEADERS)
        return response


async def home() -> Response:
    return FileResponse(FOLDER / "index.html", headers=HEADERS)


def add_to(app: FastAPI) -> None:
    app.add_api_route("/", home, include_in_schema=False)
    app.mount("/static/page", PageFiles(directory=FOLDER))
    plotly = PageFiles(packages=[("plotly", "package_data")])
    app.mount("/static/plotly", GZipMiddleware(plotly, compresslevel=3))  # in the event loop, so each chunk is brief
