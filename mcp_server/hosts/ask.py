"""Streams one answer through the app channel."""

from collections.abc import Callable

import anyio
from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    ClaudeSDKError,
    ResultMessage,
    StreamEvent,
)

from journal.errors import VaultError
from journal.text import one_line


def ask(question: str, options: ClaudeAgentOptions, show: Callable[[str], object]) -> ResultMessage:
    """`show` gets the text as it comes, if the options include partial messages."""

    async def converse() -> ResultMessage | None:
        result, spoken, paused = None, False, False
        async with ClaudeSDKClient(options) as client:
            await client.query(question)
            async for message in client.receive_response():
                if isinstance(message, ResultMessage):
                    result = message
                elif isinstance(message, StreamEvent):
                    if text := message.event.get("delta", {}).get("text"):
                        show(f"\n\n{text}" if paused else text)
                        spoken, paused = True, False
                    elif message.event.get("type") == "content_block_stop":
                        paused = spoken
        return result

    try:
        result = anyio.run(converse)
    except ClaudeSDKError as error:
        raise _failed(str(error)) from None
    if result is None or result.is_error:
        raise _failed((result and (result.result or result.subtype)) or "it gave no result")
    return result


def _failed(cause: str) -> VaultError:
    return VaultError(
        "model_failed",
        f"Claude Code failed: {one_line(cause, 400)}. Check the model's name, and that you are "
        "logged in to Claude Code or have set ANTHROPIC_API_KEY.",
    )
