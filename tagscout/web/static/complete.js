// An input with `data-complete` offers tags while it is typed in. With "go", choosing one also sends the form.
const list = Object.assign(document.createElement("ul"), { id: "completions", role: "listbox" });
let input;

function close() {
  list.remove();
  input?.removeAttribute("aria-activedescendant");
  if (input) input.ariaExpanded = "false";
}

function choose(option) {
  input.value = option.dataset.text;
  close();
  if (input.dataset.complete === "go") input.form.requestSubmit();
}

function option({ text, photos }, place) {
  const item = Object.assign(document.createElement("li"), { id: `completion-${place}`, role: "option" });
  item.dataset.text = text;
  item.append(text, Object.assign(document.createElement("small"), { textContent: photos.toLocaleString("en") }));
  return item;
}

addEventListener("input", async ({ target }) => {
  if (!target.matches("[data-complete]")) return;
  input = target;
  input.role = "combobox";
  input.setAttribute("aria-controls", list.id);
  const text = input.value;
  const query = new URLSearchParams({ text, phrase: input.dataset.complete === "go" });
  const response = text.trim() && (await fetch(`/complete?${query}`));
  const offers = response?.ok ? await response.json() : [];
  if (input.value !== text) return; // a later reply is on its way
  if (!offers.length || document.activeElement !== input) return close();
  list.replaceChildren(...offers.map(option));
  const { left, bottom, width } = input.getBoundingClientRect();
  Object.assign(list.style, { left: `${left + scrollX}px`, top: `${bottom + scrollY + 6}px`, minWidth: `${width}px` });
  document.body.append(list);
  input.ariaExpanded = "true";
});

addEventListener("keydown", (event) => {
  if (!list.isConnected || event.isComposing) return;
  const options = [...list.children];
  const active = list.querySelector("[aria-selected]");
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const place = options.indexOf(active);
    const next = event.key === "ArrowDown" ? options[(place + 1) % options.length] : options.at(Math.max(place, 0) - 1);
    active?.removeAttribute("aria-selected");
    next.ariaSelected = "true";
    input.setAttribute("aria-activedescendant", next.id);
  } else if (event.key === "Enter" && active) choose(active);
  else if (event.key === "Escape") close();
  else return;
  event.preventDefault();
});

list.addEventListener("mousedown", (event) => event.preventDefault()); // the input keeps the focus
list.addEventListener("click", ({ target }) => target.closest("li") && choose(target.closest("li")));
for (const name of ["focusout", "submit", "reset"]) addEventListener(name, close);
