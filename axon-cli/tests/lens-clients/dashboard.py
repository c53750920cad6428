"""Uses the dashboard in Chromium while an agent talks: dashboard.py URL TOKEN."""

import json
import os
import sys
from urllib.parse import quote
from urllib.request import Request, urlopen

from playwright.sync_api import Page, expect, sync_playwright

URL, TOKEN = sys.argv[1:3]
MARKUP = "<img id=planted src=x onerror=alert(1)><b>bold</b>"
SESSION = "<u>a/b</u> & c"


def say(session: str, text: str, *tools: str) -> None:
    """Has the upstream give this reply."""
    calls = [{"id": tool, "function": {"name": tool, "arguments": "{}"}} for tool in tools]
    reply = {"model": MARKUP, "choices": [{"message": {"content": text, "tool_calls": calls}}]}
    body = {"model": "m", "messages": [{"role": "user", "content": json.dumps(reply)}]}
    url = f"{URL}/s/{quote(session, safe='')}/v1/chat/completions"
    urlopen(Request(url, json.dumps(body).encode(), {"content-type": "application/json"})).read()


def sign_in(page: Page) -> None:
    page.goto(URL)
    for token, status in (("wrong", "That token is wrong"), (TOKEN, "Choose a session")):
        page.get_by_label("Read token").fill(token)
        page.get_by_role("button", name="Open").click()
        expect(page.locator("#status")).to_have_text(status)
    assert TOKEN not in page.url


def watch(page: Page) -> None:
    page.get_by_role("link", name=SESSION).click()
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator(".confidence")).to_have_text(["0.50", "0.80"])
    expect(page.locator(".belief", has_text="I'll read").locator(".action")).to_have_text("→ read")

    say(SESSION, f"It fails because {MARKUP} is there.", MARKUP)
    expect(page.locator(".confidence")).to_have_text(["0.70", "0.45", "0.72"])
    expect(page.locator(".words").first).to_contain_text(f"Evidence: {MARKUP} is there")
    expect(page.locator(".action").first).to_have_text(f"→ {MARKUP}")
    expect(page.locator("#name")).to_have_text(SESSION)
    expect(page.locator("img, b, u")).to_have_count(0)

    say("later", "Hello.")
    expect(page.get_by_role("link").first).to_contain_text("later")


def narrow(page: Page) -> None:
    types = page.locator(".belief [data-type]")
    page.get_by_label("causal").uncheck()
    expect(types).to_have_text(["assumption", "intention"])
    page.get_by_label("causal").check()
    page.get_by_role("slider").fill("0.5")
    expect(types).to_have_text(["causal", "intention"])
    page.get_by_label("Text").fill("CONFIG")
    expect(types).to_have_text(["intention"])


def export_and_delete(page: Page) -> None:
    with page.expect_download() as download:
        page.get_by_role("button", name="Export JSON").click()
    assert json.loads(download.value.path().read_text())["calls"] == 2
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#status")).to_have_text("Choose a session")
    expect(page.get_by_role("link")).to_have_count(1)


say(SESSION, "I assume the port is free. I'll read the config.", "read")
expect.set_options(timeout=30_000)
with sync_playwright() as playwright:
    tab = playwright.chromium.launch(executable_path=os.environ["CHROMIUM"]).new_page()
    errors: list[Exception] = []
    tab.on("pageerror", lambda error: errors.append(error))
    for step in (sign_in, watch, narrow, export_and_delete):
        step(tab)
    assert not errors, errors
