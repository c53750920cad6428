"""Calls through the proxy with the vendors' own clients: clients.py URL TOKEN API."""

import json
import sys
from collections.abc import Callable
from typing import Any
from urllib.request import Request, urlopen

import anthropic
import openai

URL, TOKEN, API = sys.argv[1:]
BASE = f"{URL}/s/python"
SCHEMA = {"x-axion-schema": json.dumps({"properties": {"age": {"type": "integer"}}})}

Headers = dict[str, str]
# The text of a reply, and the name and arguments of each call of a tool.
Said = tuple[str, list[tuple[str, Any]]]


def chat(messages: Any, stream: bool, headers: Headers) -> Said:
    completions = openai.OpenAI(base_url=f"{BASE}/v1", api_key="key").chat.completions
    request: dict[str, Any] = {"model": "m", "messages": messages, "extra_headers": headers}
    if stream:
        with completions.stream(**request, stream_options={"include_usage": True}) as events:
            message: Any = events.get_final_completion().choices[0].message
    else:
        message = completions.create(**request).choices[0].message
    calls = [call.function for call in message.tool_calls or []]
    return message.content or "", [(call.name, json.loads(call.arguments)) for call in calls]


def responses(messages: Any, stream: bool, headers: Headers) -> Said:
    api = openai.OpenAI(base_url=f"{BASE}/v1", api_key="key").responses
    request: dict[str, Any] = {"model": "m", "input": messages, "extra_headers": headers}
    if stream and headers:
        # This helper is strict about the order of events, which here are the proxy's own.
        with api.stream(**request) as events:
            response: Any = events.get_final_response()
    elif stream:
        response = list(api.create(**request, stream=True))[-1].response
    else:
        response = api.create(**request)
    answers = [item for item in response.output if getattr(item, "phase", "") == "final_answer"]
    calls = [item for item in response.output if item.type == "function_call"]
    text = "".join(item.content[0].text for item in answers)
    return text, [(call.name, json.loads(call.arguments)) for call in calls]


def anthropic_messages(messages: Any, stream: bool, headers: Headers) -> Said:
    api = anthropic.Anthropic(base_url=BASE, api_key="key").messages
    request: dict[str, Any] = {"model": "m", "max_tokens": 99, "messages": messages}
    if stream:
        with api.stream(**request, extra_headers=headers) as events:
            blocks: Any = events.get_final_message().content
    else:
        blocks = api.create(**request, extra_headers=headers).content
    text = "".join(block.text for block in blocks if block.type == "text")
    return text, [(block.name, block.input) for block in blocks if block.type == "tool_use"]


CLIENTS: dict[str, Callable[[Any, bool, Headers], Said]] = {
    "compat": chat,
    "openai": responses,
    "anthropic": anthropic_messages,
}
CASES: list[tuple[str, Headers, Said]] = [
    ("Why?", {}, ("It fails because the café is shut.", [])),
    ("Use a tool.", {}, ("", [("look", {"at": "é"})])),
    ("Answer in JSON.", SCHEMA, ('{"age":41}', [])),
    ("Use a tool.", SCHEMA, ("", [("look", {"at": "é"})])),
]

for stream in (False, True):
    for prompt, headers, expected in CASES:
        said = CLIENTS[API]([{"role": "user", "content": prompt}], stream, headers)
        assert said == expected, (prompt, stream, headers, said)

read = Request(f"{URL}/api/sessions/python/export/json", headers={"x-axion-read-token": TOKEN})
export = json.load(urlopen(read))
causes = [belief["evidence"] for belief in export["beliefs"] if belief["type"] == "causal"]
assert causes == ["the café is shut"] * 2, export
assert sum(len(batch["actions"]) for batch in export["batches"]) == 4, export
assert (export["calls"], export["usage"]["total_tokens"]) == (8, 8 * 120), export
