/** The HTML report's script: its filter and its sorting. It reads the page, and contains no data of the run. */
export const SCRIPT = `
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filter = document.getElementById("filter");
const slowest = document.getElementById("slowest");
const shown = document.getElementById("shown");
const buttons = all("[data-outcome]");
const suites = all(".suite").map((card) => ({
  card,
  name: card.querySelector("h2").textContent,
  rows: all(".case", card).map((element) => ({ element, ms: Number(element.dataset.ms) })),
}));
const total = all(".case").length;
let outcome = "";

function apply() {
  const words = filter.value.toLowerCase().split(/\\s+/).filter(Boolean);
  let count = 0;
  for (const { card, name, rows } of suites) {
    const before = count;
    for (const row of rows) {
      if (words.length > 0) row.text ??= (name + " " + row.element.textContent).toLowerCase();
      const has = (word) => row.text.includes(word);
      const hidden = Boolean(outcome && !row.element.classList.contains(outcome)) || !words.every(has);
      if (row.element.hidden !== hidden) row.element.hidden = hidden;
      if (!hidden) count++;
    }
    card.hidden = count === before && Boolean(outcome || words.length);
  }
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.outcome === outcome);
  shown.textContent = count === total ? "" : count + " of " + total;
}

function show(wanted, text) {
  outcome = wanted;
  filter.value = text;
  apply();
}

filter.addEventListener("input", apply);
for (const button of buttons) button.addEventListener("click", () => show(button.dataset.outcome, filter.value));
for (const link of all(".links a")) link.addEventListener("click", () => show("", ""));
slowest.addEventListener("click", () => {
  const sorted = slowest.getAttribute("aria-pressed") === "false";
  slowest.setAttribute("aria-pressed", sorted);
  for (const { card, rows } of suites) {
    const list = card.querySelector(".cases");
    list.replaceChildren();
    for (const row of sorted ? [...rows].sort((a, b) => b.ms - a.ms) : rows) list.append(row.element);
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === filter) return;
  event.preventDefault();
  filter.focus();
});
document.querySelector("nav").hidden = false;
`;
