// Puts the page into the browser's language.
const korean = /^ko\b/i.test(navigator.language);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector, within = document) => within.querySelector(selector);

function say(key, values = []) {
  return STRINGS[key][korean ? 1 : 0].replace(/\{(\d)\}/g, (_, place) => values[place]);
}

if (korean) {
  document.documentElement.lang = "ko";
  document.title = say("title", [one("#vault").textContent]);
  for (const { firstChild, dataset } of all("[data-t]")) firstChild.data = say(dataset.t, dataset);
  for (const control of all("[data-label]")) control.ariaLabel = say(control.dataset.label);
  one("#text").placeholder = say("filter");
}

one("#theme").addEventListener("click", () => {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.className = (root.className || preferred) === "dark" ? "light" : "dark";
});
