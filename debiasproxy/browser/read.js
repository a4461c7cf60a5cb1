// Reads a document into the snapshot that snapshot.py describes. It goes by structure alone, and knows no wording.

const NONE = 0, SPACE = 1, CELL = 2, LINE = 3;
const UNREAD = new Set(["script", "style", "template", "noscript", "textarea", "iframe", "datalist", "head"]);
const AROUND_CARDS = new Set(["body", "main", "nav"]);
const WHOLE_CARDS = new Set(["li", "article", "tr"]);
const BUTTONS = new Set(["button", "summary", "label", "tab", "menuitem", "option", "checkbox", "radio", "switch"]);
const MAY_BE_PRICE = /\p{Sc}|\d ?(?:[A-Z]{3}|kr|zł|Kč|Ft|lei|TL|руб|грн|[円元원đ])|(?:[A-Z]{3}|Rs|Rp|RM|kr)\.? ?\d/u;
const CARD_LENGTH = 1500;
// How surely a link is the one that names its card.
const BARE_HEADING = 1, TEXT_LINK = 2, PICTURE_LINK = 3, HEADING_LINK = 4;

const squeezed = (text) => text.replace(/\s+/g, " ").trim();

/** Returns the snapshot, and the nodes that its pieces and cards stand for. */
function readPage(editor, touched, watch) {
  const pieces = [], sources = [], controls = [], inputs = [], found = [], spans = new Map();
  const here = location.href.split("#")[0];
  let gap = LINE, length = 0, isCut = false;

  function add(node, attribute, text, within) {
    if (pieces.length >= limits.pieces || length >= limits.text) return void (isCut = true);
    text = text.toWellFormed();
    if (text.length > limits.piece) return;
    pieces.push([text, gap, within.isStruck, within.heading, attribute !== null]);
    sources.push({ node, attribute, read: editor.original(node, attribute) });
    length += text.length;
    gap = NONE;
  }

  function addText(node, within) {
    const raw = editor.original(node, null), text = squeezed(raw);
    if (/^\s/.test(raw)) gap = Math.max(gap, SPACE);
    if (text) add(node, null, text, within);
    if (/\s$/.test(raw)) gap = Math.max(gap, SPACE);
    return MAY_BE_PRICE.test(text);
  }

  /** Adds a text that only the accessibility tree shows, without parting the words around it. */
  function addAttribute(element, name, within) {
    const text = element.hasAttribute(name) && squeezed(editor.original(element, name)), before = gap;
    if (text) add(element, name, text, within);
    gap = before;
  }

  function visit(element, outer, depth) {
    const tag = element.localName, role = element.getAttribute("role");
    if (UNREAD.has(tag) || editor.isNote(element) || element.isContentEditable || depth > 200) return null;
    const style = getComputedStyle(element), display = editor.display(element) ?? style.display;
    const isChoice = tag === "select" || element.type === "checkbox" || element.type === "radio";
    if (isChoice || element.hasAttribute("aria-checked")) inputs.push(element); // a styled box hides its input
    if (display === "none" || tag === "select") return null;

    const children = childrenOf(element, watch), start = pieces.length, lengthBefore = length;
    const own = gapAround(tag, style, display, outer);
    const within = {
      isStruck: outer.isStruck || style.textDecorationLine.includes("line-through"),
      heading: /^h[1-6]$/.test(tag) ? +tag[1] : role === "heading" ? 2 : outer.heading,
      isRow: display.endsWith("flex") && style.flexDirection.startsWith("row"),
      hasText: children.some((child) => child.nodeType === Node.TEXT_NODE && /[\p{L}\d]/u.test(child.data)),
      isMenu: outer.isMenu || tag === "nav",
    };
    const part = { element, start, hasPicture: tag === "img", link: null };
    const parts = [];
    gap = Math.max(gap, tag === "dd" ? CELL : own);
    addAttribute(element, "aria-label", within);
    if (tag === "img") addAttribute(element, "alt", within);
    const isSubmit = tag === "input" && ["submit", "button", "image"].includes(element.type);
    if (isSubmit) addAttribute(element, element.type === "image" ? "alt" : "value", within);
    for (const child of children) {
      if (child.nodeType === Node.TEXT_NODE) part.hasPrice = addText(child, within) || part.hasPrice;
      else if (child.nodeType === Node.ELEMENT_NODE) parts.push(visit(child, within, depth + 1));
    }
    gap = Math.max(gap, tag === "dt" ? CELL : own);
    part.end = pieces.length;
    spans.set(element, part);

    const inner = parts.filter(Boolean);
    for (const each of inner) {
      for (const key of ["hasPrice", "hasPicture", "hasButton", "hasHeading", "isClosed"]) part[key] ||= each[key];
      part.link = betterLink(part.link, each.link);
    }
    const url = tag === "a" && /^https?:/.test(element.href) && element.href.length <= limits.url ? element.href : "";
    const isButton = isSubmit || BUTTONS.has(role ?? tag);
    if (tag === "a" || isButton) {
      const isOff = element.matches(":disabled, [aria-disabled=true]");
      if (!isOff) controls.push([start, part.end, url, isButton, /\bnext\b/.test(element.rel ?? "")]);
      part.hasButton ||= isButton;
    }
    if (within.heading && !outer.heading && part.end > start) {
      part.hasHeading = part;
      part.isClosed ||= tag === "h1" && !part.link;
      part.link ??= { url: "", rank: BARE_HEADING, name: part };
    }
    if (url && url.split("#")[0] !== here && !isButton) {
      const rank = within.heading || part.hasHeading ? HEADING_LINK : part.hasPicture ? PICTURE_LINK : TEXT_LINK;
      if (rank > TEXT_LINK || length - lengthBefore > 3) part.link = { url, rank, name: part.hasHeading || part };
    }
    const fits = length - lengthBefore <= CARD_LENGTH && !AROUND_CARDS.has(tag) && !within.isMenu;
    sortOutCards(part, inner, fits, found);
    return part;
  }

  if (document.body) visit(document.body, { isStruck: false, heading: 0 }, 0);
  const cards = found.sort((one, other) => one.start - other.start).slice(0, limits.cards);
  const lists = [...new Set(cards.map((card) => card.element.parentNode))];
  const snapshot = {
    url: location.href.slice(0, limits.url),
    title: document.title.slice(0, 300).toWellFormed(),
    types: declaredTypes(),
    is_frame: window !== window.top,
    is_cut: isCut || found.length > cards.length,
    pieces,
    controls: controls.filter(([start, end, , , isNext]) => end > start || isNext).slice(0, limits.pieces),
    cards: cards.map(({ start, end, link, element }, number) => [
      start, end, link.url, link.name.start, link.name.end, lists.indexOf(element.parentNode), number,
    ]),
    choices: inputs.flatMap((input) => choiceOf(input, inputs, spans, touched, editor)).slice(0, limits.choices),
  };
  return { snapshot, sources, cards: cards.map((card) => card.element) };
}

function childrenOf(element, watch) {
  if (element.shadowRoot) watch(element.shadowRoot);
  const slotted = element.localName === "slot" ? element.assignedNodes() : [];
  if (slotted.length) return slotted;
  const children = [];
  for (let child = (element.shadowRoot ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** How firmly an element is set apart from the text beside it. */
function gapAround(tag, style, display, outer) {
  if (tag === "br") return LINE;
  if (display === "inline" || display === "contents") {
    return !outer.hasText || tag === "sup" || style.backgroundColor !== "rgba(0, 0, 0, 0)" ? CELL : NONE;
  }
  return outer.isRow || display.startsWith("inline") || display === "table-cell" ? CELL : LINE;
}

function betterLink(first, second) {
  return !first || (second && second.rank > first.rank) ? second : first;
}

/**
 * Decides whether an element may be a card: it has a price, and a link or a button, for one item only.
 * A card grows outwards until it meets another, or the page's heading. It is then added to `found`.
 */
function sortOutCards(part, inner, fits, found) {
  const open = inner.filter((each) => each.mayBeCard);
  const arePeers = (one, other) =>
    one !== other &&
    (one.link.url !== other.link.url || !one.link.url) &&
    (Math.min(one.link.rank, other.link.rank) > TEXT_LINK ||
      (one.link.rank === other.link.rank && one.element.localName === other.element.localName));
  const hasPeer = (one) => open.some((other) => arePeers(one, other));
  const isWhole = (one) => WHOLE_CARDS.has(one.element.localName) && one.link.rank > TEXT_LINK;
  part.isClosed ||= !fits || open.some((one) => hasPeer(one) || isWhole(one));
  if (part.isClosed) found.push(...open.filter((one) => one.link.rank === HEADING_LINK || isWhole(one) || hasPeer(one)));
  else part.mayBeCard = part.hasPrice && part.link && (part.link.url || part.hasButton);
}

/** Describes a ticked box, a chosen radio button or a menu's chosen option. Anything else gives an empty list. */
function choiceOf(input, inputs, spans, touched, editor) {
  const holderOf = (each) => {
    let holder = each.labels?.[0] ?? each;
    while (holder && !(spans.get(holder)?.end > spans.get(holder)?.start && holder.textContent.trim())) {
      holder = holder.parentElement;
    }
    return holder;
  };
  const textOf = (element) => squeezed(element ? editor.originalText(element) : "").slice(0, 300).toWellFormed();
  const isMenu = input.localName === "select";
  if (!(isMenu ? input.selectedIndex >= 0 : input.checked || input.ariaChecked === "true")) return [];
  const holder = holderOf(input);
  if (!holder) return [];
  const isShared = holder.textContent.length > 1000 || holder.querySelectorAll("input:not([type=hidden])").length > 1;
  if (isShared && !isMenu) return []; // the text is not this box's own
  const radios = inputs.filter((each) => each !== input && each.type === "radio" && each.name === input.name);
  const rivals = isMenu ? [...input.options].filter((each) => !each.selected) : input.type === "radio" ? radios : [];
  if (input.disabled || (input.type !== "checkbox" && !input.ariaChecked && !rivals.length)) return [];
  const others = rivals.slice(0, 20).map((each) => textOf(isMenu ? each : holderOf(each)));
  const label = textOf(isMenu ? input.options[input.selectedIndex] : holder);
  return [[spans.get(holder).start, spans.get(holder).end, label, others, !touched.has(input)]];
}

/** What the page's markup says that it is, such as "article" or "Product". */
function declaredTypes() {
  const types = [document.querySelector("meta[property='og:type']")?.content];
  for (const each of document.querySelectorAll("[itemtype]")) types.push(each.getAttribute("itemtype").split("/").pop());
  for (const script of document.querySelectorAll("script[type='application/ld+json']")) {
    for (const match of script.text.matchAll(/"@type"\s*:\s*\[?\s*"(\w+)"/g)) types.push(match[1]);
  }
  return [...new Set(types)].join(" ").slice(0, 1000).toWellFormed();
}
