"""Health, readiness and metrics over HTTP."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from emorag.core.errors import EmoragError, StorageError
from emorag.core.storage.database import Reader

_DATABASE_SECONDS = 3


@asynccontextmanager
async def monitoring(
    host: str, port: int | None, database: Reader, not_ready: Callable[[], str | None]
) -> AsyncIterator[None]:
    """`not_ready` says why the process should get no traffic, if there is a reason."""

    async def healthy(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def ready(_: web.Request) -> web.Response:
        try:
            await asyncio.wait_for(database.fetch("SELECT 1"), _DATABASE_SECONDS)
            problem = not_ready()
        except (StorageError, TimeoutError):
            problem = "the database does not answer"
        return web.Response(text=problem or "ok", status=503 if problem else 200)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    routes = {"/healthz": healthy, "/readyz": ready, "/metrics": metrics}
    app = web.Application()
    app.add_routes([web.get(path, handler) for path, handler in routes.items()])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        if port:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                where = f"{host}:{port} ({error.strerror})"
                raise EmoragError(
                    f"Cannot listen on {where}. Change EMORAG_MONITOR_PORT."
                ) from error
        yield
    finally:
        await runner.cleanup()
