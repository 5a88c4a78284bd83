// Ticking photos: one, a range with Shift, or all. Buttons say how many they will act on.
const boxes = () => [...document.querySelectorAll(".choice input")];
let anchor;

addEventListener("click", ({ target, shiftKey }) => {
  const all = boxes();
  if (target.closest("[data-all]")) {
    const tick = all.some((box) => !box.checked);
    for (const box of all) box.checked = tick;
    count();
  } else if (all.includes(target)) {
    const ends = [all.indexOf(anchor), all.indexOf(target)].sort((a, b) => a - b);
    if (shiftKey && ends[0] >= 0) for (const box of all.slice(ends[0], ends[1] + 1)) box.checked = target.checked;
    anchor = target;
  }
});

function count() {
  const ticked = boxes().filter((box) => box.checked).length;
  for (const label of document.querySelectorAll("[data-some]")) {
    label.textContent = ticked ? label.dataset.some.replace("#", ticked) : label.dataset.none;
  }
  for (const button of document.querySelectorAll("[data-needs-some]")) button.disabled = !ticked;
}

for (const name of ["change", "refreshed", "pageshow"]) addEventListener(name, count);
