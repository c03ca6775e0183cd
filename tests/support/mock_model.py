"""A scripted model on loopback. It speaks Anthropic's Messages and OpenAI's Responses streams."""

import json
from dataclasses import dataclass, field

from tests.support.loopback import HOST, LoopbackServer, Response, json_response


@dataclass(frozen=True)
class Call:
    """A call of an MCP server's tool, or of one of the client's own if `server` is None."""

    tool: str
    arguments: dict = field(default_factory=dict)
    server: str | None = "vault"

    @property
    def name(self):
        return f"mcp__{self.server}__{self.tool}" if self.server else self.tool


class MockModel:
    """Serves at `url` while the `with` block lasts.

    A step is a Call, a text to answer with, or a function that makes either from the texts of the
    tool results so far. A request that holds n tool results gets step n, so a client's retry gets
    the same answer. Past the last step, the answer is "Done."
    """

    def __init__(self, *steps):
        self.steps = steps
        self.requests = []
        """The parsed body of every request for a completion, in order."""
        self._failures = []

    def __enter__(self):
        self._server = LoopbackServer(self._answer)
        self.url = f"http://{HOST}:{self._server.port}"
        return self

    def __exit__(self, *_):
        self._server.stop()
        if self._failures:
            raise self._failures[0]

    @property
    def results(self):
        """The text of every tool result that the model was shown."""
        return max(map(tool_results, self.requests), key=len, default=[])

    def _answer(self, request):
        route = request.path.partition("?")[0]
        if route == "/v1/messages/count_tokens":
            return json_response(200, {"input_tokens": len(request.body) // 4})
        stream = {"/v1/messages": _messages, "/v1/responses": _responses}.get(route)
        if stream is None or request.method != "POST":
            return json_response(404, {"error": {"type": "not_found_error", "message": route}})
        body = json.loads(request.body)
        self.requests.append(body)
        events = stream(body, self._step(tool_results(body)), len(self.requests))
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return Response(200, text.encode(), {"Content-Type": "text/event-stream"})

    def _step(self, results):
        step = self.steps[len(results)] if len(results) < len(self.steps) else "Done."
        try:
            return step(results) if callable(step) else step
        except Exception as error:
            # A broken reply would only be retried. End the conversation and fail the test instead.
            error.add_note(f"The tool results were {results!r}")
            self._failures.append(error)
            return "The script failed."


def tool_results(body):
    if "input" in body:
        outputs = ("function_call_output", "custom_tool_call_output")
        return [_text(item["output"]) for item in body["input"] if item.get("type") in outputs]
    return [
        _text(block.get("content", ""))
        for message in body["messages"]
        if isinstance(message["content"], list)
        for block in message["content"]
        if block["type"] == "tool_result"
    ]


def offered_tools(body):
    """The tools that a request defines and does not defer, by the name that a Call has."""
    extra = [item for item in body.get("input", ()) if item.get("type") == "additional_tools"]
    offered = {}
    for entry in [entry for holder in (body, *extra) for entry in holder.get("tools", ())]:
        is_server = "tools" in entry and entry["name"].startswith("mcp__")
        prefix = f"{entry['name']}__" if is_server else ""
        for tool in entry.get("tools", [entry]):
            if not tool.get("defer_loading"):
                offered[prefix + (tool.get("name") or tool["type"])] = tool
    return offered


def strings(value):
    """Every string value in a request body or a part of one, as one text."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(strings, value)))
    return value if isinstance(value, str) else ""


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)


def _messages(body, step, number):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    end = {"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": body["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(body, step, number):
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": _item(body, step, f"call_{number}")},
        {"type": "response.completed", "response": response},
    ]


def _item(body, step, call_id):
    if not isinstance(step, Call):
        content = [{"type": "output_text", "text": step}]
        return {"type": "message", "role": "assistant", "content": content}
    arguments = json.dumps(step.arguments)
    offered = offered_tools(body)
    # Codex has some models call tools from JavaScript, through a tool named exec.
    if "exec" in offered and step.name not in offered:
        script = (
            f"const result = await tools.{step.name}({arguments});\n"
            "text(result.content.map(part => part.text).join(''));"
        )
        return {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": script}
    call = {"type": "function_call", "call_id": call_id, "name": step.tool, "arguments": arguments}
    return call | ({"namespace": f"mcp__{step.server}"} if step.server else {})
