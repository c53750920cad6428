"""An MCP server on the official Python SDK: over stdio, or with `--http` on a loopback port."""

import asyncio
import os
import socket
import sys

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("stock")
STOCK: dict[str, int] = {"bolt": 120, "nut": 7}


class Level(BaseModel):
    part: str
    count: int
    depot: str


@server.tool()
def stock_level(part: str, depot: str = "Leeds") -> Level:
    """How many of a part a depot holds."""
    if part not in STOCK:
        raise ToolError(f"no part is called {part}")
    return Level(part=part, count=STOCK[part], depot=depot)


@server.tool()
def parts() -> list[str]:
    """Every part's name."""
    return list(STOCK)


@server.tool()
def variable(name: str) -> str:
    """One of this server's environment variables."""
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    """A header of this request."""
    return (context.headers or {}).get(name, "unset")


@server.tool()
def process_id() -> int:
    """This server's process."""
    return os.getpid()


@server.tool()
async def stall() -> str:
    """Takes an hour."""
    await asyncio.sleep(3600)
    return "done"


@server.tool()
def crash() -> str:
    """Ends this server in the middle of a call."""
    os._exit(1)


if "--http" in sys.argv:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run([listener])
else:
    server.run()
