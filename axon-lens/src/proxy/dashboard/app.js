// @ts-check
// Text from a model enters the page only as text nodes, through `make`.

/** @typedef {{id: string, type: string, belief: string, evidence?: string, confidence: number}} Belief */
/** @typedef {{name: string, beliefId?: string, argumentsRedacted?: string}} Action */
/** @typedef {{call: number, timestamp: number, modelName?: string, beliefs: Belief[], actions: Action[]}} Batch */
/** @typedef {{id: string, modelName: ?string, messageCount: number, evictedCalls: number, updatedAt: number, tokenUsage: {total_tokens: number}}} Session */

const TYPES = ["causal", "assumption", "intention", "evidence", "uncertainty", "contradiction", "planning", "self-correction"];
const DECAY = 0.9;
const REFRESH_MS = 4000;

const chosen = new URLSearchParams(location.search).get("session");
const chosenPath = `sessions/${encodeURIComponent(chosen ?? "")}`;
/** @type {Map<string, Session>} */
const sessions = new Map();
/** @type {Map<number, Batch>} */
const batches = new Map();
/** @type {Session | undefined} */
let session;
/** Where the next page of sessions starts; null at the end. @type {string | null | undefined} */
let olderCursor;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (element(id));
/** @param {number} number @param {string} noun */
const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes, children = []) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

/** @param {unknown} message */
function report(message) {
  element("status").textContent = message instanceof Error ? message.message : String(message);
}

/** A response that is good, or that says there is no such session. @param {string} path @param {RequestInit} [options] */
async function api(path, options) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`../api/${path}`, { ...options, headers: token ? { "x-axion-read-token": token } : {} });
  if (response.status === 401) {
    element("sign-in").hidden = false;
    throw new Error(token ? "That token is wrong" : "This needs the read token");
  }
  if (!response.ok && response.status !== 404) throw new Error((await response.json()).error.message);
  return response;
}

/** @param {string} [cursor] */
async function loadSessions(cursor) {
  /** @type {{sessions: Session[], nextCursor: ?string}} */
  const page = await (await api(cursor ? `sessions?cursor=${cursor}` : "sessions")).json();
  const isStale = page.sessions.some((each) => sessions.get(each.id)?.messageCount !== each.messageCount);
  for (const each of page.sessions) sessions.set(each.id, each);
  if (cursor || !olderCursor) olderCursor = page.nextCursor;
  element("older").hidden = !olderCursor;
  element("no-sessions").hidden = sessions.size > 0;
  element("lens").hidden = false;
  if (isStale) showSessions();
}

function showSessions() {
  const latestFirst = [...sessions.values()].sort((one, other) => other.updatedAt - one.updatedAt);
  const links = latestFirst.map((each) => {
    const summary = `${count(each.messageCount, "call")} · ${new Date(each.updatedAt).toLocaleString()}`;
    const link = make("a", { href: `?session=${encodeURIComponent(each.id)}` }, [make("div", {}, [each.id]), make("p", { class: "faint" }, [summary])]);
    if (each.id === chosen) link.ariaCurrent = "page";
    return make("li", {}, [link]);
  });
  element("sessions").replaceChildren(...links);
}

/** @param {Action[]} actions */
function actionsCell(actions) {
  const chip = (/** @type {Action} */ action) =>
    make("div", { class: "action" }, [`→ ${action.name}`, make("div", { class: "faint" }, [action.argumentsRedacted ?? ""])]);
  return make("div", { class: "actions" }, actions.map(chip));
}

/** @param {Belief} belief @param {Action[]} actions */
function beliefRow(belief, actions) {
  const evidence = belief.evidence ? [make("p", { class: "faint" }, [`Evidence: ${belief.evidence}`])] : [];
  return make("li", { class: "row belief" }, [
    make("span", { "data-type": belief.type }, [belief.type]),
    make("span", { class: "confidence" }, [make("meter", { value: `${belief.confidence}`, "aria-label": "Confidence" }), belief.confidence.toFixed(2)]),
    make("div", { class: "words" }, [belief.belief, ...evidence]),
    actionsCell(actions.filter((action) => action.beliefId === belief.id)),
  ]);
}

function showTimeline() {
  const floor = input("floor").valueAsNumber;
  const text = input("text").value.toLowerCase();
  const isFiltered = floor > 0 || text !== "" || TYPES.some((type) => !input(type).checked);
  const passes = (/** @type {Belief} */ belief) =>
    input(belief.type).checked && belief.confidence >= floor && `${belief.belief}\n${belief.evidence ?? ""}`.toLowerCase().includes(text);

  const calls = [];
  let [shown, total] = [0, 0];
  for (const batch of [...batches.values()].sort((one, other) => other.call - one.call)) {
    const factor = DECAY ** ((session?.messageCount ?? 0) - batch.call);
    const beliefs = batch.beliefs.map((belief) => ({ ...belief, confidence: belief.confidence * factor })).filter(passes);
    [shown, total] = [shown + beliefs.length, total + batch.beliefs.length];
    if (isFiltered && beliefs.length === 0) continue;
    const rows = beliefs.map((belief) => beliefRow(belief, batch.actions));
    const unexplained = batch.actions.filter((action) => !action.beliefId);
    if (unexplained.length > 0) rows.push(make("li", { class: "row" }, [actionsCell(unexplained)]));
    const when = ` · ${new Date(batch.timestamp).toLocaleTimeString()} · ${batch.modelName ?? "unknown model"}`;
    const heading = make("h3", {}, [`Call ${batch.call}`, make("span", { class: "faint" }, [when])]);
    calls.push(make("li", { class: "call" }, [heading, make("ul", {}, rows)]));
  }
  element("timeline").replaceChildren(...calls);
  element("floor-value").textContent = floor.toFixed(2);
  element("shown").textContent = `${shown} of ${count(total, "belief")}, newest call first`;
  element("tools").hidden = !session;
  element("totals").textContent = session ? totals(session) : "No calls yet.";
}

/** @param {Session} session */
function totals({ messageCount, tokenUsage, evictedCalls }) {
  const evicted = evictedCalls > 0 ? ` · ${count(evictedCalls, "early call")} no longer kept` : "";
  return `${count(messageCount, "call")} · ${count(tokenUsage.total_tokens, "token")}${evicted}`;
}

/** @param {Session} metadata @param {Batch[]} more */
function add(metadata, more) {
  if (!session || metadata.messageCount >= session.messageCount) session = metadata;
  for (const batch of more) batches.set(batch.call, batch);
  for (const call of batches.keys()) if (call <= session.evictedCalls) batches.delete(call);
}

/** Follows the chosen session until its stream ends. @param {string} id */
async function follow(id) {
  const connection = new AbortController();
  try {
    // It listens before it loads, so that no call falls between the two.
    const stream = await api(`sse/${encodeURIComponent(id)}?calls=1`, { signal: connection.signal });
    const stored = await api(`${chosenPath}/export/json`);
    const history = stored.ok ? await stored.json() : undefined;
    session = undefined;
    batches.clear();
    if (history) add(history.metadata, history.batches);
    element("session").hidden = false;
    showTimeline();
    report("Live");

    const reader = /** @type {ReadableStream} */ (stream.body).pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const events = (unfinished + piece.value).split("\n\n");
      unfinished = events.pop() ?? "";
      const calls = events.filter((event) => event.startsWith("event: new-call\n"));
      for (const event of calls) {
        const { metadata, batch } = JSON.parse(event.slice(event.indexOf("{")));
        add(metadata, [batch]);
      }
      if (calls.length > 0) showTimeline();
    }
    report("Reconnecting");
  } finally {
    connection.abort();
  }
}

/** Does some work again and again, until a token is needed. @param {() => Promise<void>} work */
async function repeat(work) {
  while (element("sign-in").hidden) {
    await work().catch(report);
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
  }
}

/** @param {string} format @param {string} extension */
async function download(format, extension) {
  const href = URL.createObjectURL(await (await api(`${chosenPath}/export/${format}`)).blob());
  make("a", { href, download: `axion-session-${chosen}.${extension}` }).click();
  URL.revokeObjectURL(href);
}

async function erase() {
  if (!confirm(`Delete the session “${chosen}” for good?`)) return;
  await api(chosenPath, { method: "DELETE" });
  location.assign(location.pathname);
}

for (const type of TYPES) {
  element("types").append(make("label", { "data-type": type }, [make("input", { id: type, type: "checkbox", checked: "" }), ` ${type}`]));
}
element("name").textContent = chosen;
element("filters").addEventListener("input", showTimeline);
element("older").addEventListener("click", () => loadSessions(olderCursor ?? undefined).catch(report));
element("export-json").addEventListener("click", () => download("json", "json").catch(report));
element("export-markdown").addEventListener("click", () => download("markdown", "md").catch(report));
element("delete").addEventListener("click", () => erase().catch(report));
element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  // A header takes only ASCII, and so does a token.
  sessionStorage.setItem("token", input("token").value.replace(/[^!-~]/g, ""));
  location.reload();
});

repeat(async () => {
  // Hidden tabs would use up the limit on reads.
  if (document.hidden && sessions.size > 0) return;
  await loadSessions();
  if (!chosen) report("Choose a session");
});
if (chosen) repeat(() => follow(chosen));
