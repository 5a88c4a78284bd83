// A picture that is dropped, pasted or chosen becomes the example of a new hunt.
import { say, send } from "./live.js";

const zone = document.querySelector(".drop[data-limit]");

function upload([file]) {
  if (!file) return;
  const limit = Number(zone.dataset.limit);
  if (file.size > limit) return say(`${file.name} is larger than the limit of ${limit >> 20} MiB.`, true);
  send(`/uploads?${new URLSearchParams({ name: file.name })}`, file);
}

if (zone) {
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name === "drop") upload(event.dataTransfer.files);
    });
  }
  addEventListener("paste", (event) => upload(event.clipboardData.files));
  zone.addEventListener("change", (event) => upload(event.target.files));
}
