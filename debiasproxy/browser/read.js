// Reads a document into the snapshot that snapshot.py describes. It goes by structure alone, and knows no wording.

const NONE = 0, SPACE = 1, CELL = 2, LINE = 3;
const UNREAD = new Set(["script", "style", "template", "noscript", "textarea", "iframe", "datalist", "head"]);
const AROUND_CARDS = new Set(["body", "main", "nav"]);
const HEADINGS = new Map([1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, level]));
const WHOLE_CARDS = new Set(["li", "article", "tr"]);
const BUTTONS = new Set(["button", "summary", "label", "tab", "menuitem", "option", "checkbox", "radio", "switch"]);
const MAY_BE_PRICE =
  /\p{Sc}|\d ?(?:[A-Z]{3}|kr|zł|Kč|Ft|lei|TL|руб|грн|[円元원đ])|(?:[A-Z]{3}|Rs|Rp|RM|kr)\.? ?\d/u;
const CARD_LENGTH = 1500;
// How surely a link is the one that names its card.
const BARE_PICTURE = 1, BARE_HEADING = 2, TEXT_LINK = 3, PICTURE_LINK = 4, HEADING_LINK = 5;
const ELEMENT = 1, TEXT = 3;

const firstIn = (element) => (element.shadowRoot ?? element).firstChild;
const squeezed = (text) => text.replace(/\s+/g, " ").trim();
const isVisible = (style) => style.visibility === "visible";
const isShown = (style) => style.display !== "none" && isVisible(style);
/** An address without its fragment, unless that is a route, as "#/item/7" is. */
const pageOf = (url) => url.replace(/#(?![/!]+\w).*/, "");

/** What is known of one element: from its ancestors when it is entered, and from its children when it is left. */
class Part {
  constructor(element, outer, style, display, start, role) {
    const tag = element.localName;
    this.element = element;
    this.outer = outer;
    this.style = style;
    this.display = display;
    this.depth = outer ? outer.depth + 1 : 0;
    this.start = this.end = start;
    this.heading = HEADINGS.get(tag) ?? (role === "heading" ? 2 : (outer?.heading ?? 0));
    this.isMenu = tag === "nav" || Boolean(outer?.isMenu);
    this.isInButton = BUTTONS.has(role ?? tag) || Boolean(outer?.isInButton);
    this.isRow = display.endsWith("flex") && style.flexDirection.startsWith("row");
    this.hasPicture = tag === "img";
    this.hasPrice = this.hasButton = this.mayBeCard = false;
    this.isClosed = false; // it is too large for a card, or holds some already
    this.isStruck = this.hasText = this.firstHeading = this.link = this.mayBeCards = null;
  }

  takeIn(child) {
    this.hasPrice ||= child.hasPrice;
    this.hasPicture ||= child.hasPicture;
    this.hasButton ||= child.hasButton;
    this.isClosed ||= child.isClosed;
    this.firstHeading ??= child.firstHeading;
    if (child.link && child.link.rank > (this.link?.rank ?? 0)) this.link = child.link;
    if (child.mayBeCard) (this.mayBeCards ??= []).push(child);
  }
}

/** Returns the snapshot, the nodes that its pieces and cards stand for, and a test of whether it is out of date. */
function readPage(touched, watch) {
  const pieces = [], sources = [], controls = [], inputs = [], found = [], spans = new Map();
  const hidden = [], hosts = [], here = pageOf(location.href);
  let gap = LINE, length = 0, isCut = false;

  function add(node, attribute, read, text, part) {
    if (pieces.length >= limits.pieces || length >= limits.text) return void (isCut = true);
    if (text.length > limits.piece) return;
    if (!isVisible(part.style)) return void hidden.push(part.element);
    const mayBeAmount = text.length < 60 && (text.length < 4 || /\d/.test(text));
    pieces.push([text.toWellFormed(), gap, mayBeAmount && isStruck(part), part.heading, attribute !== null]);
    sources.push({ node, attribute, read, part });
    length += text.length;
    gap = NONE;
  }

  function addText(node, part) {
    const read = editor.original(node, null), trimmed = read.trim();
    if (gap === NONE && read[0] !== trimmed[0]) gap = SPACE;
    if (!trimmed) return;
    add(node, null, read, squeezed(trimmed), part);
    if (gap === NONE && read.at(-1) !== trimmed.at(-1)) gap = SPACE;
    part.hasPrice ||= MAY_BE_PRICE.test(trimmed);
  }

  /** Adds a text that only the accessibility tree shows, without parting the words around it. */
  function addAttribute(part, name) {
    const read = editor.original(part.element, name), before = gap;
    if (read?.trim()) add(part.element, name, read, squeezed(read), part);
    gap = before;
  }

  // This runs for every element, so it asks the browser for a style only where the answer matters.
  function visit(element, outer) {
    const tag = element.localName;
    if (UNREAD.has(tag) || outer.depth > 200 || editor.isNote(element)) return;
    let role = null, hasLabel = false, isLabelled = false, isChoice = tag === "select";
    if (tag === "input") isChoice = element.type === "checkbox" || element.type === "radio";
    for (const name of element.getAttributeNames()) {
      if (name === "role") role = element.role;
      else if (name === "aria-label") hasLabel = true;
      else if (name === "aria-labelledby") isLabelled = true;
      else if (name === "aria-checked") isChoice = true;
      else if (name === "contenteditable" && element.isContentEditable) return; // it is the user's own text
    }
    if (isChoice) inputs.push(element); // a styled box hides its input
    const style = getComputedStyle(element), display = editor.display(element) ?? style.display;
    if (display === "none") hidden.push(element);
    if (display === "none" || tag === "select") return;

    const part = new Part(element, outer, style, display, pieces.length, role), lengthBefore = length;
    const own = gapAround(part);
    gap = Math.max(gap, tag === "dd" ? CELL : own);
    if (hasLabel) addAttribute(part, "aria-label");
    if (tag === "img") addAttribute(part, "alt");
    const isSubmit = tag === "input" && ["submit", "button", "image"].includes(element.type);
    if (isSubmit) addAttribute(part, element.type === "image" ? "alt" : "value");
    if (element.shadowRoot) watch(element.shadowRoot);
    else if (tag.includes("-")) hosts.push(element);
    const slotted = tag === "slot" && element.assignedNodes();
    if (slotted?.length) for (const child of slotted) visitNode(child, part);
    else if (tag !== "svg") for (let child = firstIn(element); child; child = child.nextSibling) visitNode(child, part);
    gap = Math.max(gap, tag === "dt" ? CELL : own);
    part.end = pieces.length;
    if (part.end > part.start) spans.set(element, part);

    const href = tag === "a" ? String(element.href) : "";
    const url = href.startsWith("http") && href.length <= limits.url ? href : "";
    const isButton = isSubmit || BUTTONS.has(role ?? tag);
    if (tag === "a" || isButton) {
      const isOff = element.disabled || element.ariaDisabled === "true";
      if (!isOff) controls.push([part.start, part.end, url, isButton, /\bnext\b/.test(element.rel ?? "")]);
      part.hasButton ||= isButton;
    }
    if (part.heading && !outer.heading && part.end > part.start) {
      part.firstHeading = part;
      part.isClosed ||= tag === "h1" && !part.link;
      part.link ??= { url: "", rank: BARE_HEADING, name: part };
    }
    if (url && !isButton && pageOf(url) !== here) {
      const rank = part.heading || part.firstHeading ? HEADING_LINK : part.hasPicture ? PICTURE_LINK : TEXT_LINK;
      const isNamed = rank > TEXT_LINK || length - lengthBefore > 3 || isLabelled;
      if (isNamed) part.link = { url, rank, name: part.firstHeading ?? part };
    }
    if (part.hasPicture && part.hasPrice && part.hasButton) part.link ??= { url: "", rank: BARE_PICTURE, name: null };
    part.isClosed ||= length - lengthBefore > CARD_LENGTH || AROUND_CARDS.has(tag) || part.isMenu;
    sortOutCards(part, found);
    outer.takeIn(part);
  }

  function visitNode(node, outer) {
    const type = node.nodeType;
    if (type === TEXT) addText(node, outer);
    else if (type === ELEMENT) visit(node, outer);
  }

  if (document.body) visit(document.body, new Part(document.documentElement, null, null, "block", 0, null));
  const cards = found.sort((one, other) => one.start - other.start).slice(0, limits.cards);
  const lists = [...new Set(cards.map((card) => card.element.parentNode))];
  const cardNames = namesOf(cards, pieces, sources, controls);
  const snapshot = {
    url: location.href.slice(0, limits.url),
    title: document.title.slice(0, 300).toWellFormed(),
    types: declaredTypes(),
    is_frame: window !== window.top,
    is_cut: isCut || found.length > cards.length,
    pieces,
    controls: controls.filter(([start, end, , , isNext]) => end > start || isNext).slice(0, limits.pieces),
    cards: cards.map(({ start, end, link, element }, number) => [
      start, end, link.url, cardNames[number].start, cardNames[number].end, lists.indexOf(element.parentNode), number,
    ]),
    choices: inputs.flatMap((input) => choiceOf(input, inputs, spans, touched)).slice(0, limits.choices),
  };
  // These change with no mutation to observe: on hovering, with a late custom element, or as a script ticks a box.
  const state = () => pageOf(location.href) + inputs.map((input) => input.checked ?? input.selectedIndex);
  const stateRead = state();
  const isOutdated = () =>
    state() !== stateRead ||
    hosts.some((element) => element.shadowRoot) ||
    hidden.some((element) => element.isConnected && isShown(getComputedStyle(element)));
  return { snapshot, sources, cards: cards.map((card) => card.element), isOutdated };
}

/** The pieces that name each card. Where its links have no words, or the same as another's, those that stand out most. */
function namesOf(cards, pieces, sources, controls) {
  const wordsOf = ({ link: { name } }) => (name ? pieces.slice(name.start, name.end).map(([text]) => text).join() : "");
  const words = cards.map(wordsOf);
  return cards.map(({ start, end, link }, number) => {
    const isShared = link.rank === TEXT_LINK && words.indexOf(words[number]) !== words.lastIndexOf(words[number]);
    const isWorded = ([from, to, url]) => url && url === link.url && start <= from && from < to && to <= end;
    if (!isShared && (words[number] || controls.some(isWorded))) return link.name;
    let name = link.name ?? { start, end: start }, most = 0;
    for (let at = start; at < end; at++) {
      const { attribute, part: { isInButton, heading, style } } = sources[at], [text] = pieces[at];
      if (attribute || isInButton || MAY_BE_PRICE.test(text) || !/\p{L}{2}/u.test(text)) continue;
      const weight = (heading ? 1000 : 0) + parseFloat(style.fontSize) + style.fontWeight / 1000;
      if (weight > most) [name, most] = [{ start: at, end: at + 1 }, weight];
    }
    return name;
  });
}

/** Whether an element is struck out. The style is not inherited, so its ancestors count too. */
function isStruck(part) {
  if (!part.outer) return false;
  return (part.isStruck ??= part.style.textDecorationLine.includes("line-through") || isStruck(part.outer));
}

/** Whether an element has words of its own, between which its children are mere emphasis. */
function hasText(part) {
  for (let child = firstIn(part.element); child && part.hasText === null; child = child.nextSibling) {
    if (child.nodeType === TEXT && /[\p{L}\d]/u.test(editor.original(child, null))) part.hasText = true;
  }
  return (part.hasText ??= false);
}

/** How firmly an element is set apart from the text beside it. */
function gapAround({ element, style, display, outer }) {
  if (element.localName === "br") return LINE;
  if (display === "inline" || display === "contents") {
    return !hasText(outer) || element.localName === "sup" || style.backgroundColor !== "rgba(0, 0, 0, 0)" ? CELL : NONE;
  }
  return outer.isRow || display.startsWith("inline") || display === "table-cell" ? CELL : LINE;
}

/**
 * Decides whether an element may be a card: it has a price, and a link or a button, for one item only.
 * A card grows outwards until it meets another, or the page's heading. It is then added to `found`.
 */
function sortOutCards(part, found) {
  if (part.mayBeCards) closeCards(part, part.mayBeCards, found);
  part.mayBeCard = Boolean(!part.isClosed && part.hasPrice && part.link && (part.link.url || part.hasButton));
}

function closeCards(part, open, found) {
  const arePeers = (one, other) =>
    one !== other &&
    (one.link.url !== other.link.url || !one.link.url) &&
    (one.link.rank > BARE_PICTURE || one.element.className === other.element.className) &&
    (Math.min(one.link.rank, other.link.rank) > TEXT_LINK ||
      (one.link.rank === other.link.rank && one.element.localName === other.element.localName));
  const hasPeer = (one) => open.some((other) => arePeers(one, other));
  const isWhole = (one) => WHOLE_CARDS.has(one.element.localName) && one.link.rank > TEXT_LINK;
  part.isClosed ||= open.some((one) => hasPeer(one) || isWhole(one));
  const isCard = (one) => one.link.rank === HEADING_LINK || isWhole(one) || hasPeer(one);
  if (part.isClosed) found.push(...open.filter(isCard));
}

/** Describes a ticked box, a chosen radio button or a menu's chosen option. Anything else gives an empty list. */
function choiceOf(input, inputs, spans, touched) {
  const holderOf = (each) => {
    let holder = each.labels?.[0] ?? each;
    while (holder && !(spans.has(holder) && holder.textContent.trim())) {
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
  for (const each of document.querySelectorAll("[itemtype]")) {
    types.push(each.getAttribute("itemtype").split("/").pop());
  }
  for (const script of document.querySelectorAll("script[type='application/ld+json']")) {
    for (const match of script.text.matchAll(/"@type"\s*:\s*\[?\s*"(\w+)"/g)) types.push(match[1]);
  }
  return [...new Set(types)].join(" ").slice(0, 1000).toWellFormed();
}
