// Reads the document when it is parsed and whenever it changes, asks Python, and has the answer applied.

const SHORTEST_PAUSE = 30, REFUSED_PAUSE = 500;
const editor = new Editor(), touched = new WeakSet(), watched = new WeakSet();
const { stringify, parse } = JSON;
const parsed = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
  else resolve();
});
const observer = new MutationObserver(changed);
let isStale = true, timer = null, pause = 0, running = Promise.resolve(), last = {};

function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  const attributeFilter = ["class", "style", "hidden", "open", "href", "alt", "aria-label", "aria-checked"];
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter });
}

function changed() {
  isStale = true;
  timer ??= setTimeout(() => {
    timer = null;
    update();
  }, pause);
}

/** Resolves once the page as it is now has been edited, with whether it could be. */
function update() {
  running = running.then(() => parsed).then(edit).catch(() => !(isStale = true));
  return running;
}

async function edit() {
  if (!observer.takeRecords().length && !isStale) return true;
  isStale = false;
  const started = performance.now(), page = readPage(editor, touched, watch), question = stringify(page.snapshot);
  // A page that never stops moving spends at most a fifth of its time on being read.
  pause = Math.max(SHORTEST_PAUSE, 4 * (performance.now() - started));
  if (!page.sources.length) return true;
  const answer = question === last.question ? last.answer : await ask(page.snapshot, question);
  if (!answer) {
    pause = REFUSED_PAUSE;
    changed();
    return false;
  }
  last = { question, answer };
  if (observer.takeRecords().length) changed();
  editor.apply(page, answer);
  observer.takeRecords(); // our own edits
  return true;
}

/** Python's edits for a snapshot, or null if it is refused. */
async function ask(snapshot, question) {
  const answer = parse(await window[names.ask](question));
  if (!answer?.wants_html) return answer;
  const html = document.documentElement.outerHTML.slice(0, limits.html).toWellFormed();
  return parse(await window[names.ask](stringify({ ...snapshot, html })));
}

async function settle() {
  while (!(await update())) await new Promise((resolve) => setTimeout(resolve, REFUSED_PAUSE));
  return true;
}

function chosen(event) {
  const input = event.composedPath()[0];
  if (event.type === "change") touched.add(input);
  else if (input.closest?.("[aria-checked]")) touched.add(input.closest("[aria-checked]"));
  changed();
}

Object.defineProperty(window, names.settle, { value: settle });
for (const type of ["change", "click"]) window.addEventListener(type, chosen, true);
for (const type of ["load", "resize"]) window.addEventListener(type, changed); // styles may show more than before
parsed.then(() => {
  watch(document);
  update();
});
