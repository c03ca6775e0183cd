// Shows the writes that the controls ask for. The browser's history keeps what they ask.
const [text, client, day, onlyNew] = ["#text", "#client", "#day", "#new"].map((id) => one(id));
const writes = all("article");
const folded = (words) => words.normalize("NFC").toLowerCase();
const HASH = /\b[0-9a-f]{8,40}\b/g;
// A shorter piece of an ID would match by chance.
const ID_CHARACTERS = 6;
const MOST_OPENED = 10;
let opened = [];

// unshown.py describes these lines.
const [partial, entries, ...unshown] = one("#unshown").textContent.split("\n");
const [partlyHeld, entryWrites] = [new Set(partial.split(" ")), entries.split(" ")];
const unshownWords = unshown.map((line) => line.slice(0, line.indexOf(" ")));

function holdingUnshown(word) {
  const found = new Set();
  unshownWords.forEach((candidate, line) => {
    if (!candidate.includes(word)) return;
    let entry = 0;
    for (const step of unshown[line].split(" ").slice(1)) found.add(entryWrites[(entry += +step)]);
  });
  return found;
}

// Line numbers, times, labels, commands and unchanged lines are not what a write says.
function searchable(write) {
  const group = write.parentElement;
  const said = all(".path, .added td:last-child, .removed td:last-child", write);
  const texts = [...said, ...all(".who, .machine", group.firstChild)].map((at) => at.textContent);
  const reason = one("h3", write).textContent;
  const hashes = ("undo" in write.dataset && reason.match(HASH)) || [];
  return {
    words: folded([hashes.length ? reason.replace(HASH, "") : reason, ...texts].join("\n")),
    commit: write.id.slice(1),
    conversation: group.dataset.id,
    ids: [one(".request", write)?.textContent ?? "", write.dataset.day, ...hashes].map(folded),
  };
}

function matches(write, word) {
  const { words, commit, conversation, ids } = (write.searchable ??= searchable(write));
  if (words.includes(word) || word === conversation || ids.includes(word)) return true;
  if (word.length < ID_CHARACTERS) return false;
  return commit.startsWith(word.slice(0, commit.length)) || ids.some((id) => id.includes(word));
}

function isChosen(write) {
  const [first, last = first] = day.value.split(" – ");
  return (
    (!first || (first <= write.dataset.day && write.dataset.day <= last)) &&
    (!client.value || one(".who", write.parentElement).textContent === client.value) &&
    (!onlyNew.checked || "new" in write.dataset)
  );
}

function filter(typed = text.value) {
  const words = folded(typed).split(/\s+/).filter(Boolean);
  const chosen = writes.filter(isChosen);
  let found = chosen;
  for (const word of words) {
    const holding = holdingUnshown(word);
    found = found.filter((write) => holding.has(write.id) || matches(write, word));
  }
  const shown = new Set(found);
  for (const write of writes) write.hidden = !shown.has(write);
  all(".conversation").forEach(fitToItsWrites);
  openOnly(words.length && found.length <= MOST_OPENED ? found : []);

  const unsure = chosen.filter((write) => write.hidden && partlyHeld.has(write.id)).length;
  tell(one("#partly"), unsure, "partly_searched");
  const isNarrowed = words.length || client.value || day.value || onlyNew.checked;
  one("#count").textContent = isNarrowed ? say("count", [found.length, writes.length]) : "";
  one("#none").hidden = !isNarrowed || found.length > 0;
  for (const bar of all(".chart button")) bar.ariaPressed = bar.value === day.value;
}

function fitToItsWrites(group) {
  const own = [...group.children].filter((child) => child.matches("article"));
  const hidden = own.filter((write) => write.hidden).length;
  group.hidden = hidden === own.length;
  if (own.length === 1) return;
  one(".net", group).hidden = hidden > 0;
  tell(one(".filtered", group), one(".action", group.firstChild) ? hidden : 0, "filtered");
}

function tell(element, count, key) {
  element.hidden = !count;
  element.textContent = count ? say(key, [count]) : "";
}

// Closes again what an earlier filter opened, and nothing that the reader did.
function openOnly(found) {
  for (const details of opened) details.open = false;
  opened = found.map((write) => write.firstChild).filter((details) => !details.open);
  for (const details of opened) details.open = true;
}

function changed() {
  filter();
  const state = { text: text.value, client: client.value, day: day.value, new: onlyNew.checked };
  history.replaceState(state, "");
}

function choose(state) {
  text.value = state?.text ?? "";
  onlyNew.checked = state?.new ?? false;
  for (const select of [client, day]) {
    select.value = state?.[select.id] ?? "";
    // The file may have been written again since, without that client or day.
    select.selectedIndex = Math.max(select.selectedIndex, 0);
  }
  filter();
}

text.addEventListener("input", (event) => {
  // A consonant that waits for its vowel is in no word yet.
  if (event.isComposing) filter(text.value.replace(/[ㄱ-ㅎ]$/, ""));
  else changed();
});
text.addEventListener("compositionend", changed);
for (const control of [client, day, onlyNew]) control.addEventListener("change", changed);
one(".chart").addEventListener("click", ({ target }) => {
  const bar = target.closest("button:enabled");
  if (!bar) return;
  day.value = day.value === bar.value ? "" : bar.value;
  changed();
});
for (const name of ["pageshow", "popstate"]) addEventListener(name, () => choose(history.state));
