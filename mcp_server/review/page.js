"use strict";
const [text, client, count, theme] = ["text", "client", "count", "theme"].map((id) =>
  document.getElementById(id),
);
const writes = [...document.querySelectorAll("article")];
const folded = (words) => words.normalize("NFC").toLowerCase();

function filter() {
  const words = folded(text.value).split(/\s+/);
  for (const write of writes) {
    write.words ??= folded(write.textContent);
    const byOther = client.value && write.querySelector(".who").textContent !== client.value;
    write.hidden = byOther || !words.every((word) => write.words.includes(word));
  }
  for (const day of document.querySelectorAll(".day")) {
    day.hidden = !day.querySelector("article:not([hidden])");
  }
  const shown = writes.filter((write) => !write.hidden).length;
  count.textContent = shown === writes.length ? "" : `${shown} of ${writes.length}`;
}

async function copy(button) {
  await navigator.clipboard.writeText(button.textContent);
  document.querySelector(".copied")?.classList.remove("copied");
  button.classList.add("copied");
}

text.addEventListener("input", filter);
client.addEventListener("change", filter);
theme.addEventListener("click", () => {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.className = (root.className || preferred) === "dark" ? "light" : "dark";
});
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.closest("#attention a")) {
    text.value = client.value = ""; // The write that it leads to may be filtered out.
    filter();
  }
});
document.addEventListener("keydown", (event) => {
  const { target, code } = event;
  if (code === "Escape") target.blur();
  if (target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const current = target.closest("article");
  // Keys are told by their place, so that they also work while typing Korean.
  if (event.key === "/") {
    event.preventDefault();
    text.focus();
  } else if (code === "KeyJ" || code === "KeyK") {
    const shown = writes.filter((write) => !write.hidden);
    const next = shown[Math.max(shown.indexOf(current) + (code === "KeyJ" ? 1 : -1), 0)];
    next?.querySelector("summary").focus({ preventScroll: true });
    next?.scrollIntoView();
  } else if (code === "KeyU") {
    current?.querySelector("footer .copy")?.click();
  }
});
