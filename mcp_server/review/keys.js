// Moving through the writes, and copying their lines.
const TELLING_MILLISECONDS = 8000;
let telling;

function announce(message) {
  one("#said").textContent = message;
  clearTimeout(telling);
  telling = setTimeout(() => (one("#said").textContent = ""), TELLING_MILLISECONDS);
}

async function copy(button, why = "") {
  one(".copied")?.classList.remove("copied");
  try {
    await navigator.clipboard.writeText(button.textContent);
  } catch {
    const details = button.closest("details");
    if (details) details.open = true;
    getSelection().selectAllChildren(button);
    return announce(say("not_copied"));
  }
  button.classList.add("copied");
  announce(
    `${why} ${say("copied", [button.previousSibling.textContent, button.textContent])}`.trim(),
  );
}

// A stop is a write, or the header of a conversation that has several.
const STOP = "article, .conversation > header[tabindex]";
const stops = () => all(STOP).filter((stop) => !stop.closest("[hidden]"));
const viewTop = () => one("search").getBoundingClientRect().bottom;

// A header reaches to the end of its net diff.
function bottomOf(stop) {
  const net = stop.matches("header") && one(".net:not([hidden])", stop.parentElement);
  return (net || stop).getBoundingClientRect().bottom;
}

function isInView(stop) {
  return (
    Boolean(stop) && bottomOf(stop) > viewTop() && stop.getBoundingClientRect().top < innerHeight
  );
}

function focusedInView() {
  const active = document.activeElement;
  const stop = active.closest(".net")?.parentElement.firstChild ?? active.closest(STOP);
  return isInView(stop) ? stop : null;
}

// By halving, since measuring a stop makes the browser lay out its conversation.
function firstPlace(list, holds) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

function select(stop) {
  (stop.matches("header") ? stop : one("summary", stop)).focus({ preventScroll: true });
}

function goTo(stop) {
  select(stop);
  const isFirst = !stop.previousElementSibling?.matches("article, .net");
  document.documentElement.style.scrollPaddingTop = `${one("search").offsetHeight + 4}px`;
  (isFirst ? stop.parentElement : stop).scrollIntoView();
}

function step(forward) {
  const [list, current, top] = [stops(), focusedInView(), viewTop()];
  const next = current
    ? list.indexOf(current) + (forward ? 1 : -1)
    : firstPlace(list, (stop) => stop.getBoundingClientRect().top >= top) - (forward ? 0 : 1);
  if (list.length) goTo(list[Math.min(Math.max(next, 0), list.length - 1)]);
}

// Where there is nothing to undo, a harmless line replaces whatever undo was copied before.
function copyUndo() {
  const item = document.activeElement.closest("#attention li");
  if (item?.getBoundingClientRect().bottom > 0) return copy(one(".row .copy", item));
  const [list, top] = [stops(), viewTop()];
  const stop = focusedInView() ?? list[firstPlace(list, (each) => bottomOf(each) > top)];
  if (!isInView(stop)) return announce(say("nothing_to_copy"));
  select(stop);
  const action = one(".action", stop) ?? one("article .action", stop.parentElement);
  copy(one(".copy", action), one(".why", action)?.textContent);
}

function reveal(hash) {
  const stop = one(hash);
  one("details", stop.matches("header") ? stop.parentElement : stop).open = true;
  goTo(stop);
}

document.addEventListener("click", (event) => {
  if (event.target.matches(".copy")) copy(event.target);
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  // The write may be filtered out. Back brings the filter back.
  event.preventDefault();
  history.pushState(null, "", link.hash);
  choose(null);
  reveal(link.hash);
});

document.addEventListener("keydown", (event) => {
  // Safari ends a composition before it reports the key that did so, with the code 229.
  if (event.isComposing || event.keyCode === 229) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { target } = event;
  // On a Korean layout, a letter is told by its place.
  const key = /^[ -~]+$/.test(event.key)
    ? event.key.toLowerCase()
    : event.code.slice(3).toLowerCase();
  if (key === "escape") {
    choose(target === text ? { ...history.state, text: "" } : null);
    changed();
    if (target.closest("search")) target.blur();
  } else if (target === text) {
    if (key !== "enter") return;
    text.blur();
    if (stops().length) goTo(stops().find((stop) => stop.matches("article")));
  } else if (target.matches("select")) return;
  else if (key === "/") text.focus();
  else if (key === "j" || key === "k") step(key === "j");
  else if (key === "u") copyUndo();
  else if (key === "enter" && target.matches("header"))
    one(".net", target.parentElement).toggleAttribute("open");
  else return;
  event.preventDefault();
});
