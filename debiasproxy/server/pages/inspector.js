// The inspector's page. Whatever a site wrote enters it through `element`, and so only ever as text.

const POLL_MILLISECONDS = 1000;
const EXAMPLES_SHOWN = 12;
const LONGEST_LINK = 160; // the JSON below the cards has the rest
const SIDES = { before: "From the search API", after: "What the agent sees" };
const PRICE_ORIGINS = {
  provider: "from the search API's price field",
  snippet: "from the snippet",
  "page-text": "from the page text in the response",
  page: "from the page, which the proxy fetched",
  extract: "from the search API's extract endpoint",
};

const byId = (id) => document.getElementById(id);
const ownPath = location.pathname.replace(/\/+$/, "");
let key = sessionStorage.getItem("key") ?? "";
let proxy = null; // the latest answer of /inspect/searches
let shown = null; // { summary } for a kept search, or { pasted }
let latestLoad = 0;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const clock = (time) => new Date(time).toLocaleTimeString();
const duration = (seconds) =>
  seconds >= 1 ? `${seconds.toFixed(2)} s` : `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;

async function call(route, asked) {
  const body = new Blob([JSON.stringify(asked)]);
  if (proxy && body.size > proxy.max_request_bytes) {
    throw new Error(`This is over the proxy's limit of ${proxy.max_request_bytes} bytes (max_request_bytes).`);
  }
  const headers = { "Content-Type": "application/json", ...(key && { "X-Debiasproxy-Key": key }) };
  const response = await fetch(`${ownPath}/${route}`, { method: "POST", headers, body }).catch(() => {
    throw new Error("The proxy does not answer.");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const reason = answer.detail?.error ?? `the proxy answered ${response.status}`;
  throw Object.assign(new Error(`${reason[0].toUpperCase()}${reason.slice(1)}.`), { status: response.status });
}

// The list of searches

async function poll() {
  try {
    if (!document.hidden || !proxy) showSearches(await call("searches", {}));
    showConnection("Live");
  } catch (error) {
    if (error.status === 401) return askForKey();
    showConnection(`${error.message} Trying again.`);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

function showConnection(words) {
  if (byId("connection").textContent !== words) byId("connection").textContent = words;
  byId("connection").classList.toggle("live", words === "Live");
}

function askForKey() {
  showConnection("Locked");
  showPanes(false);
  byId("key-error").textContent = key ? "That is not this proxy's key." : "";
  byId("key").select();
  byId("key").focus();
}

function showPanes(isOpen) {
  byId("unlock").hidden = isOpen;
  byId("panes").hidden = byId("open-paste").hidden = !isOpen;
}

function showSearches(answer) {
  proxy = answer;
  showPanes(true);
  // Rows that stay are left in place, so that they keep the keyboard's focus.
  const list = byId("searches");
  const ids = new Set(proxy.searches.map((summary) => summary.id));
  for (const row of [...list.children]) if (!ids.delete(row.dataset.id)) row.remove();
  list.prepend(...proxy.searches.filter((summary) => ids.has(summary.id)).map(searchRow));
  followNewest();
  markChosenRow();
}

function followNewest() {
  const [newest] = proxy.searches;
  if (newest && byId("follow").checked && newest.id !== shown?.summary?.id) show({ summary: newest });
}

function searchRow(summary) {
  const hasFailed = summary.status !== 200;
  const facts = [clock(summary.time), summary.profile, hasFailed ? "failed" : counted(summary.hits, "hit")];
  const button = element(
    "button",
    { type: "button" },
    element("span", { dir: "auto" }, summary.query || "(no query)"),
    element("span", { class: hasFailed ? "error" : "quiet" }, facts.join(" · ")),
  );
  button.onclick = () => {
    byId("follow").checked = false;
    show({ summary });
  };
  return element("li", { "data-id": summary.id }, button);
}

/** Marks the search that is shown. The list is one stop for the Tab key, and the arrow keys move within it. */
function markChosenRow() {
  const rows = [...byId("searches").children];
  const chosen = rows.find((row) => row.dataset.id === shown?.summary?.id);
  for (const row of rows) {
    row.firstChild.setAttribute("aria-current", row === chosen);
    row.firstChild.tabIndex = row === (chosen ?? rows[0]) ? 0 : -1;
  }
}

// One search

/** Shows a search as it was sent, or a pasted response whose view has been loaded. */
function show(source, view) {
  shown = source;
  byId("empty").hidden = true;
  byId("shown").hidden = false;
  byId("query").textContent = (view ?? source.summary).query || "(no query)";
  byId("cards").replaceChildren();
  const sent = source.summary?.profile;
  const choices = proxy.profiles.map((name) => {
    const input = element("input", { type: "radio", name: "profile" });
    input.checked = name === (sent ?? view.profile);
    input.onchange = () => load(name === sent ? "" : name);
    return element("label", {}, input, name === sent ? `${name}, as sent` : name);
  });
  byId("choices").replaceChildren(...choices);
  markChosenRow();
  load("", view);
}

/** Draws the shown search under a profile, or as it was sent. An answer that comes after a later one is dropped. */
async function load(profile, loaded) {
  const { summary, pasted } = shown;
  const number = ++latestLoad;
  byId("cards").setAttribute("aria-busy", true);
  const asking = loaded ?? (pasted ? call("paste", { ...pasted, profile }) : call("search", { id: summary.id, profile }));
  const view = await Promise.resolve(asking).catch((error) => ({ refusal: error.message }));
  if (number !== latestLoad) return;
  const isTrial = Boolean(pasted || profile);
  byId("facts").replaceChildren(...factsOf(view, summary, isTrial).map((fact) => element("li", {}, fact)));
  byId("profiles").hidden = !(isTrial || view.asked);
  byId("remark").textContent = remarkOn(view, isTrial);
  byId("remark").className = view.refusal || (!isTrial && view.status !== 200) ? "error" : "quiet";
  byId("cards").replaceChildren(...cardsOf(view));
  byId("cards").setAttribute("aria-busy", false);
}

function factsOf(view, summary, isTrial) {
  const changes = view.cards?.flatMap((card) => [...card.notes, ...card.fields.flatMap((field) => field.changes)]);
  const restating = Object.entries(view.restating ?? {}).map(([outcome, hits]) => `${hits} ${outcome}`);
  return [
    summary ? clock(summary.time) : "Pasted",
    (summary ?? view).provider,
    summary?.session && `session ${summary.session}`,
    summary?.split && `split ${summary.split}`,
    changes && `${counted(view.hits, "hit")}, ${counted(changes.length, "change")}`,
    restating.length && `restating: ${restating.join(", ")}`,
    !isTrial && timeTaken(summary),
  ].filter(Boolean);
}

function timeTaken({ seconds, upstream_seconds: upstream, restating_seconds: restating }) {
  const parts = { "search API": upstream, restating, proxy: Math.max(seconds - upstream - restating, 0) };
  const spent = Object.entries(parts).filter(([, part]) => part);
  return `took ${duration(seconds)} (${spent.map(([name, part]) => `${name} ${duration(part)}`).join(", ")})`;
}

function remarkOn(view, isTrial) {
  if (view.refusal) return view.refusal;
  if (!isTrial && view.status !== 200) {
    return `This search failed${view.status ? ` with status ${view.status}` : ""}${view.error ? `: ${view.error}` : ""}.`;
  }
  return [
    isTrial && "A trial: no agent was sent this, no page was fetched, and its masked links do not open.",
    view.left_out && `${counted(view.left_out, "hit")} left out here, since the response is very large.`,
    !view.left_out && !view.cards?.length && "The proxy found no hit in this answer.",
  ]
    .filter(Boolean)
    .join(" ");
}

function cardsOf(view) {
  const heads = Object.values(SIDES).map((name) => element("span", {}, name));
  const asJson = (side) => element("pre", { tabindex: 0 }, view[side]);
  return [
    view.cards?.length && element("div", { class: "sides columns", "aria-hidden": true }, heads),
    ...(view.cards ?? []).map(cardOf),
    view.before && element("details", { class: "card" }, element("summary", {}, "The whole response as JSON"), sides(asJson)),
  ].filter(Boolean);
}

function sides(contentOf) {
  const side = ([name, head]) => element("div", { class: `side ${name}` }, element("h4", {}, head), contentOf(name));
  return element("div", { class: "sides" }, Object.entries(SIDES).map(side));
}

// One hit

function cardOf(card, index) {
  const isHit = "site" in card;
  const rules = new Map(); // each rule's changes. Its place here is its number.
  const numberOf = (rule) => [...(rules.has(rule) ? rules : rules.set(rule, [])).keys()].indexOf(rule) + 1;
  const others = card.fields.filter((field) => isHit && field.role === "other");
  const main = card.fields.filter((field) => !others.includes(field));
  const removal = element("p", { class: "quiet" }, "Nothing: the hit was removed.");
  const otherFields = () =>
    element(
      "details",
      {},
      element("summary", {}, `${counted(others.length, "other field")} changed`),
      others.map((field) => sides((side) => textOf(field, side, numberOf))),
    );
  const node = element(
    "article",
    { class: "card" },
    element("header", {}, isHit ? hitHeading(card, index) : element("h3", {}, "Outside the hits")),
    sides((side) => (card.is_removed && side === "after" ? removal : main.flatMap((field) => textOf(field, side, numberOf)))),
    others.length && otherFields(),
    card.left_out && element("p", { class: "side quiet" }, `${counted(card.left_out, "more field")} changed.`),
  );
  for (const [rule, ...change] of card.fields.flatMap((field) => field.changes)) {
    numberOf(rule);
    rules.get(rule).push(change);
  }
  if (rules.size) addRules(node, rules);
  return node;
}

function hitHeading({ site, is_ad: isAd, is_removed: isRemoved, notes, price }, index) {
  const said = ([rule, before, after]) => (rule === "order" ? `moved from ${before} to ${after}` : rule);
  const origin = price?.found_in ? (PRICE_ORIGINS[price.found_in] ?? price.found_in) : "none was found";
  return [
    element("h3", {}, isRemoved ? "Removed: " : `${index + 1}. `, element("bdi", {}, site || "no site")),
    ...[...(isAd ? ["ad"] : []), ...notes.map(said)].map((words) => element("span", { class: "tag" }, words)),
    price &&
      element(
        "span",
        { class: "price" },
        element("b", {}, price.line.replace(/\.$/, "")),
        element("span", { class: "quiet" }, ` · ${origin}`),
      ),
  ];
}

function textOf(field, side, numberOf) {
  const mark = (text, rule) => {
    // The spaces around the words stay outside, so that the number stands by its words.
    const words = text.trim() || text;
    const start = text.indexOf(words);
    const isLongLink = words.length > LONGEST_LINK && /^https?:\/\/\S+$/.test(words);
    const attributes = { "data-number": numberOf(rule), title: rule };
    const span = element("span", {}, isLongLink ? `${words.slice(0, LONGEST_LINK)}…` : words);
    const node = element(side === "before" ? "del" : "ins", attributes, span);
    return [text.slice(0, start), node, text.slice(start + words.length)];
  };
  const pieces = field[side].flatMap(([text, rule]) => (rule ? mark(text, rule) : text));
  const isEmptied = side === "after" && !pieces.length && field.before.length;
  return [
    field.role === "other" && element("p", { class: "path" }, field.path),
    element("p", { class: field.role, dir: "auto" }, isEmptied ? element("span", { class: "quiet" }, "(empty)") : pieces),
    field.is_cut && element("p", { class: "quiet" }, "This text is too long to mark, and may be cut short here."),
  ];
}

/** Adds the list of a card's rules. Pointing at one lights its marks, and choosing it or a mark tells more. */
function addRules(card, rules) {
  const details = element("div", { class: "rule-details", hidden: "", "aria-live": "polite" });
  const buttons = [...rules].map(([rule, changes], index) => {
    // "built-in steering/badges.toml: steering.badges.patterns.x" is known by its key. The details give its file.
    const name = rule.replace(/^.*?\.toml: /, "");
    const button = element("button", { type: "button", "aria-expanded": false }, element("b", {}, `${index + 1}`), name);
    const marks = [...card.querySelectorAll(`[data-number="${index + 1}"]`)];
    const light = (isOn) => () => marks.forEach((mark) => mark.classList.toggle("lit", isOn));
    button.onmouseenter = button.onfocus = light(true);
    button.onmouseleave = button.onblur = light(false);
    button.onclick = () => {
      details.hidden = button.ariaExpanded === "true";
      for (const each of buttons) each.ariaExpanded = each === button && !details.hidden;
      details.replaceChildren(element("code", {}, rule), element("ul", {}, changes.slice(0, EXAMPLES_SHOWN).map(changeOf)));
    };
    for (const mark of marks) mark.onclick = button.onclick;
    return button;
  });
  card.append(element("div", { class: "rules", role: "group", "aria-label": "Rules" }, buttons), details);
}

function changeOf([before, after]) {
  const verb = before && after ? "replaced " : before ? "removed " : "added ";
  return element("li", {}, verb, before && element("del", {}, before), before && after && " with ", after && element("ins", {}, after));
}

// The controls

byId("base-url").textContent = location.origin + ownPath.replace(/(\/k\/[^/]+)?\/inspect$/, "");
byId("follow").onchange = followNewest;
// A new search must not take away the one that someone has begun to look into.
for (const event of ["pointerdown", "focusin"]) byId("shown").addEventListener(event, () => (byId("follow").checked = false));

byId("searches").onkeydown = (event) => {
  const [list, row] = [byId("searches"), event.target.closest("li")];
  const steps = { ArrowDown: row?.nextSibling, ArrowUp: row?.previousSibling, Home: list.firstChild, End: list.lastChild };
  if (!(event.key in steps)) return;
  event.preventDefault();
  steps[event.key]?.firstChild.focus();
  steps[event.key]?.firstChild.click();
};

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  key = byId("key").value.trim();
  sessionStorage.setItem("key", key);
  byId("unlock").hidden = true;
  poll();
};

byId("open-paste").onclick = () => {
  const select = byId("pasted-provider");
  if (!select.length) select.append(new Option("recognise it", ""), ...proxy.providers.map((name) => new Option(name)));
  byId("paste").showModal();
};
byId("close-paste").onclick = () => byId("paste").close();
byId("paste-form").onsubmit = async (event) => {
  event.preventDefault();
  const pasted = { text: byId("pasted").value, query: byId("pasted-query").value, provider: byId("pasted-provider").value };
  try {
    const view = await call("paste", { ...pasted, profile: proxy.profiles.includes(proxy.profile) ? proxy.profile : "full" });
    byId("paste-error").textContent = "";
    byId("paste").close();
    byId("follow").checked = false;
    show({ pasted }, view);
    byId("search").focus();
  } catch (error) {
    byId("paste-error").textContent = error.message;
  }
};

poll();
