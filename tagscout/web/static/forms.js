// A form with `data-post` is sent there as JSON. Fields named `name[]` make a list.
import { say, send } from "./live.js";

addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.post) return;
  event.preventDefault();
  const fields = {};
  for (const [name, value] of new FormData(form, event.submitter)) {
    if (name.endsWith("[]")) (fields[name.slice(0, -2)] ??= []).push(value);
    else fields[name] = value;
  }
  if (await send(form.dataset.post, JSON.stringify(fields), { "Content-Type": "application/json" })) {
    form.reset();
    dispatchEvent(new Event("change"));
  }
});

addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target) && !target.closest("a");
  if (!target.matches("[data-copy]")) return;
  target.select();
  if (navigator.clipboard) navigator.clipboard.writeText(target.value).then(() => say("Copied the link."), () => {});
});
