"""Holds one conversation with ttmlir-lsp-server, as an editor would."""

import json
import re
from typing import Any

from .tools import call

URI = "file:///model.mlir"


def converse(text: str, *requests: tuple[str, int, int]) -> tuple[list[Any], list[Any]]:
    """Open `text`, and ask each `textDocument/` request at a line and column, counted from 0.

    Returns the diagnostics and the answers.
    """
    document = {"uri": URI, "languageId": "mlir", "version": 1, "text": text}
    messages: list[dict[str, Any]] = [
        {"id": "start", "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
    ]
    for number, (method, line, column) in enumerate(requests):
        place = {"textDocument": {"uri": URI}, "position": {"line": line, "character": column}}
        messages.append({"id": number, "method": f"textDocument/{method}", "params": place})
    messages += [{"id": "end", "method": "shutdown"}, {"method": "exit"}]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    received = call("ttmlir-lsp-server", stdin=sent).stdout
    replies = [json.loads(body) for body in re.split(r"Content-Length: \d+\s+", received)[1:]]
    (published,) = (r for r in replies if r.get("method") == "textDocument/publishDiagnostics")
    answers = [r["result"] for r in replies if isinstance(r.get("id"), int)]
    return published["params"]["diagnostics"], answers
