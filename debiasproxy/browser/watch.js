// Reads the document when it is parsed and whenever it changes, asks Python, and has the answer applied.

const SHORTEST_PAUSE = 30, LONG_PAUSE = 500;
const touched = new WeakSet(), watched = new WeakSet();
const { stringify, parse } = JSON, setTimeout = window.setTimeout.bind(window); // a page may replace these
const observer = new MutationObserver((records) => records.some(matters) && changed());
let isStale = true, timer = null, pause = 0, running = Promise.resolve(), last = {}, isOutdated = () => false;

function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  const attributeFilter = ["class", "style", "hidden", "open", "href", "alt", "aria-label", "aria-checked"];
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter });
}

/** Whether a mutation could change what is read. Trackers add scripts, frames and pixels all the time. */
function matters({ type, target, addedNodes, removedNodes }) {
  const isSilent = (node) => ["script", "iframe", "link", "meta", "#comment"].includes(node.localName ?? node.nodeName);
  return type === "childList" ? ![...addedNodes, ...removedNodes].every(isSilent) : !isSilent(target);
}

function changed() {
  isStale = true;
  if (!watched.has(document)) return; // it is still being parsed
  timer ??= setTimeout(() => {
    timer = null;
    update();
  }, pause);
}

/** Resolves once the page as it is now has been edited, with whether it could be. */
function update() {
  watch(document);
  running = running.then(edit).catch(() => !(isStale = true));
  return running;
}

async function edit() {
  if (!observer.takeRecords().some(matters) && !isStale) return true;
  isStale = false;
  const started = performance.now(), page = readPage(touched, watch), question = plainly(stringify, page.snapshot);
  isOutdated = page.isOutdated;
  // A page that never stops moving spends at most a fifth of its time on being read.
  pause = Math.max(SHORTEST_PAUSE, 4 * (performance.now() - started));
  if (!page.sources.length) return true;
  const answer = question === last.question ? last.answer : await ask(page.snapshot, question);
  if (!answer) {
    pause = LONG_PAUSE;
    changed();
    return false;
  }
  last = { question, answer };
  if (observer.takeRecords().some(matters)) changed();
  editor.apply(page, answer);
  observer.takeRecords(); // our own edits
  return true;
}

/** Python's edits for a snapshot, or null if it is refused. */
async function ask(snapshot, question) {
  const answer = parse(await plainly(window[names.ask], question));
  if (!answer?.wants_html) return answer;
  const html = document.documentElement.outerHTML.slice(0, limits.html).toWellFormed();
  return parse(await plainly(window[names.ask], plainly(stringify, { ...snapshot, html })));
}

/** Makes a call without the toJSON that Prototype.js gives to arrays, which garbles Playwright's messages and ours. */
function plainly(call, value) {
  const own = Object.getOwnPropertyDescriptor(Array.prototype, "toJSON");
  if (own) delete Array.prototype.toJSON;
  try {
    return call(value);
  } finally {
    if (own) Object.defineProperty(Array.prototype, "toJSON", own);
  }
}

/**
 * Resolves with whether the page was edited in time, along with the frames that it has written itself.
 * Where scripts are forbidden no timer or listener ever runs, so nothing here waits for one.
 */
function settle(milliseconds, isWritten = false) {
  if (document.readyState === "loading" && !isWritten) return false; // a written frame may never be closed
  isStale ||= isOutdated();
  const frames = [...document.querySelectorAll("iframe")];
  const written = frames.filter((each) => each.contentDocument && !each.src.startsWith("http"));
  const inFrames = written.map((each) => each.contentWindow[names.settle]?.(milliseconds, true) ?? true);
  const all = Promise.all([update(), ...inFrames]).then((done) => done.every(Boolean));
  return Promise.race([all, new Promise((resolve) => setTimeout(resolve, milliseconds, false))]);
}

function chosen(event) {
  const input = event.composedPath()[0];
  if (event.type === "change") touched.add(input);
  else if (input.closest?.("[aria-checked]")) touched.add(input.closest("[aria-checked]"));
  changed();
}

Object.defineProperty(window, names.settle, { value: settle });
for (const type of ["change", "click"]) window.addEventListener(type, chosen, true);
// A late style sheet or another width may show more than before.
document.addEventListener("load", (event) => event.target.localName === "link" && changed(), true);
window.addEventListener("resize", changed);
setInterval(() => isOutdated() && changed(), LONG_PAUSE);
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", update);
else update();
