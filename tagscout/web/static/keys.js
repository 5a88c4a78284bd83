// A key presses whatever has it as `data-key`, and the arrow keys walk through grids and rows.
import { busy } from "./live.js";

const TYPING = "textarea, input:not([type=checkbox], [type=file])";
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (event.target.matches(TYPING)) return event.key === "Escape" && event.target.blur();
  if ((event.key in STEPS && walk(event.target, ...STEPS[event.key])) || press(event)) event.preventDefault();
});

function press({ key, repeat }) {
  const selector = `[data-key="${CSS.escape(key.toLowerCase())}"]`;
  // Each row has the same keys, and only the current row's count.
  const control = document.querySelector(`[data-row].current ${selector}, ${selector}:not([data-row] *, [hidden])`);
  if (!control) return false;
  if (control.matches(TYPING)) control.select();
  // A held or early key must not decide on a photo that nobody has seen.
  else if (!repeat && !busy()) control.click();
  return true;
}

function walk(from, across, down) {
  const grid = from.closest("[data-grid]");
  if (!grid && rows().length) return down !== 0 && step(down);
  const cells = [...((grid ?? (across > 0 && document.querySelector("[data-grid]")))?.children ?? [])];
  const columns = cells.filter((cell) => cell.offsetTop === cells[0].offsetTop).length;
  const cell = cells[cells.findIndex((one) => one.contains(from)) + across + down * columns];
  (cell?.querySelector("input") ?? cell)?.focus();
  return Boolean(cell);
}

const rows = () => [...document.querySelectorAll("[data-row]")];
let current = 0;

function step(by) {
  const all = rows();
  current = Math.max(0, Math.min(current + by, all.length - 1));
  all.forEach((row, place) => row.classList.toggle("current", place === current));
  if (by) all[current].scrollIntoView({ block: "nearest" });
  return true;
}

// After a verdict, the row that came next is the current one, wherever it now stands. An undo goes back.
const judged = [];
let next;
addEventListener("submit", ({ target }) => {
  next = target.id === "undo" ? judged.pop() : undefined;
  if (!target.matches("[data-row]")) return;
  judged.push(target.id);
  next = (rows()[rows().indexOf(target) + 1] ?? target).id;
});
addEventListener("refreshed", () => {
  const place = rows().findIndex((row) => row.id === next);
  if (place >= 0) current = place;
  step(0);
});
addEventListener("focusin", ({ target }) => {
  const place = rows().indexOf(target.closest("[data-row]"));
  if (place >= 0) step(place - current);
});
step(0);
