// Applies Python's edits. A framework such as React holds on to the nodes that it made, so none is ever removed or
// given another parent. Styles are set through the style object, which a Content Security Policy allows.

class Editor {
  #written = new Map(); // node -> attribute, or null for its text -> { original, text }
  #hidden = new Map(); // element -> how it was displayed
  #notes = new Map(); // the node that a note follows -> the note
  #isNote = new WeakSet();

  /** What the page itself last wrote there. Each reading starts from this, so no edit builds on an earlier one. */
  original(node, attribute) {
    const now = attribute ? node.getAttribute(attribute) : node.data, edit = this.#written.get(node)?.get(attribute);
    return edit?.text === now ? edit.original : now;
  }

  originalText(node) {
    if (node.nodeType === Node.TEXT_NODE) return this.original(node, null);
    if (node.nodeType !== Node.ELEMENT_NODE || this.isNote(node)) return "";
    return ` ${[...node.childNodes].map((child) => this.originalText(child)).join("")} `;
  }

  display(element) {
    return this.#hidden.get(element)?.computed;
  }

  isNote(element) {
    return this.#isNote.has(element);
  }

  apply({ sources, cards }, edits) {
    const emptied = this.#write(sources, edits.texts);
    const ads = edits.ads.map((index) => cards[index]);
    this.#hide(new Set([...emptied.map((node) => emptyAround(node, cards)), ...(edits.drop_ads ? ads : [])]));
    this.#annotate(edits.notes.map(([index, text]) => [endOfLine(sources[index].node, cards), text]));
    moveLast(ads, edits.others.map((index) => cards[index]));
  }

  /** Writes the new texts, puts back those that no longer need an edit, and returns the nodes left empty. */
  #write(sources, texts) {
    const emptied = [];
    for (const node of this.#written.keys()) if (!node.isConnected) this.#written.delete(node);
    sources.forEach(({ node, attribute, read }, index) => {
      if (!(index in texts || this.#written.has(node)) || this.original(node, attribute) !== read) return;
      const text = index in texts ? read.match(/^\s*/)[0] + texts[index] + read.slice(read.trimEnd().length) : read;
      if (!this.#written.has(node)) this.#written.set(node, new Map());
      this.#written.get(node).set(attribute, { original: read, text });
      if (!attribute && node.data !== text) node.data = text;
      if (attribute && node.getAttribute(attribute) !== text) node.setAttribute(attribute, text);
      if (!text.trim()) emptied.push(node);
    });
    return emptied;
  }

  #hide(elements) {
    for (const [element, { value, priority }] of this.#hidden) {
      if (elements.has(element)) continue;
      element.style.setProperty("display", value, priority);
      this.#hidden.delete(element);
    }
    const fresh = [...elements].filter((element) => element && element.style.display !== "none");
    // All are measured before any is hidden, or the browser would work out the styles anew for each.
    for (const element of fresh) {
      const value = element.style.display, priority = element.style.getPropertyPriority("display");
      this.#hidden.set(element, { value, priority, computed: getComputedStyle(element).display });
    }
    for (const element of fresh) element.style.setProperty("display", "none", "important");
  }

  #annotate(notes) {
    const wanted = new Map();
    for (const [node, text] of notes) wanted.set(node, wanted.has(node) ? `${wanted.get(node)} ${text}` : text);
    for (const [node, note] of this.#notes) {
      if (wanted.has(node)) continue;
      note.remove();
      this.#notes.delete(node);
    }
    for (const [node, text] of wanted) {
      if (!this.#notes.has(node)) this.#notes.set(node, this.#newNote());
      const note = this.#notes.get(node);
      if (note.textContent !== ` ${text} `) note.textContent = ` ${text} `;
      if (node.nextSibling !== note) node.after(note);
    }
  }

  #newNote() {
    const note = document.createElement("span");
    note.dataset.debiasproxy = "note";
    note.style.cssText = `display: block; width: fit-content; margin: 2px 0; padding: 1px 4px;
      font: 13px/1.4 sans-serif; color: #222; background: #eee`;
    this.#isNote.add(note);
    return note;
  }
}

const editor = new Editor();

/** The largest element around an emptied text that shows nothing else, such as a badge's coloured box. */
function emptyAround(node, cards) {
  const isEmpty = (element) =>
    !element.textContent.trim() &&
    !element.shadowRoot &&
    !cards.includes(element) &&
    !element.matches("body, td, th, input, select, button") &&
    !element.querySelector("img, picture, video, canvas, iframe, input, select, textarea, button, slot, a[href]");
  let empty = null, element = node.nodeType === Node.TEXT_NODE ? node.parentElement : node;
  for (; element && isEmpty(element); element = element.parentElement) empty = element;
  return empty;
}

/** The node after which a note for a text stands clear of it, and is shown to all. */
function endOfLine(node, cards) {
  for (let parent = node.parentElement; parent; node = parent, parent = node.parentElement) {
    if (cards.includes(parent) || parent === document.body) break;
    const { display, position } = getComputedStyle(parent);
    const isAside = display === "none" || position === "absolute" || parent.closest("[aria-hidden=true], h1, h2, h3");
    if (parent.localName === "label" || !(isAside || display.startsWith("inline"))) break;
  }
  return node;
}

/** Moves each ad, or the block that holds only ads, behind the other cards that share its parent. */
function moveLast(ads, others) {
  const holders = new Set(), blocks = new Set();
  for (let node of ads.length ? others : []) {
    for (; node && !holders.has(node); node = node.parentNode) holders.add(node);
  }
  for (let block of ads) {
    while (block.parentNode && !holders.has(block.parentNode)) block = block.parentNode;
    if (block.parentNode && !block.querySelector("h1")) blocks.add(block);
  }
  for (const block of [...blocks].reverse()) {
    const parent = block.parentNode, last = [...parent.childNodes].findLast((child) => holders.has(child));
    if (last && block.compareDocumentPosition(last) & Node.DOCUMENT_POSITION_FOLLOWING) {
      (parent.moveBefore ?? parent.insertBefore).call(parent, block, last.nextSibling);
    }
  }
}
