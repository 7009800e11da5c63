"""An HTTP proxy on 127.0.0.1 that leads to one other stand-in, and to nowhere else."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit


@asynccontextmanager
async def http_proxy(target):
    """Gives its `host:port`, and a list that gains the head of each request as text."""
    heads, tasks, port = [], [], urlsplit(target).port

    async def pipe(reader, writer):
        while data := await reader.read(2**16):
            writer.write(data)

    async def serve(reader, writer):
        tasks.append(asyncio.current_task())
        answers, onward = await asyncio.open_connection("127.0.0.1", port)
        tasks.append(asyncio.create_task(pipe(answers, writer)))
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
                if head.startswith("CONNECT"):
                    writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
                    break
                length = head.lower().partition("content-length:")[2].partition("\r")[0]
                onward.write(head.encode() + await reader.readexactly(int(length or 0)))
                if "upgrade: websocket" in head.lower():
                    await pipe(reader, onward)
        onward.close()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        try:
            yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", heads
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
