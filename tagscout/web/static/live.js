// Talking to the server, and bringing the page up to date in place.
export const main = document.querySelector("main");
const toast = document.querySelector("#toast");
let fading;
let latest = 0;

export function say(message, trouble = false) {
  toast.textContent = message;
  toast.className = trouble ? "shown trouble" : "shown";
  clearTimeout(fading);
  fading = setTimeout(() => toast.classList.remove("shown"), trouble ? 9000 : 3500);
}

export const busy = () => document.body.ariaBusy === "true";
addEventListener("pageshow", (event) => event.persisted && (document.body.ariaBusy = null)); // after the Back button

export async function load(address) {
  const response = await fetch(address, { headers: { Accept: "text/html" } });
  return new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
}

// The reply may name a place to `go` to, or something to `say`. Returns whether the server took the change.
export async function send(address, body, headers = {}) {
  if (busy()) return false;
  document.body.ariaBusy = "true";
  let taken = false;
  let leaving = false; // a second click must not be sent while the next view loads
  try {
    const response = await fetch(address, { method: "POST", body, headers });
    taken = response.ok;
    const reply = taken ? await response.json() : { say: await response.text() };
    if (reply.say) say(reply.say, !taken);
    leaving = Boolean(reply.go);
    if (leaving) location.assign(reply.go);
    else if (response.status !== 400) await refresh();
  } catch {
    say(`The server does not answer.${taken ? "" : " That may not have been saved."}`, true);
  } finally {
    if (!leaving) document.body.ariaBusy = null;
  }
  return taken;
}

export async function refresh() {
  const turn = ++latest;
  const fresh = await load(location.href);
  if (turn !== latest) return; // a later reply is on its way, or already shown
  if (!fresh) return location.reload();
  morph(main, fresh);
  dispatchEvent(new Event("refreshed"));
  await main.querySelector(".question img")?.decode().catch(() => {}); // keys wait until it can be seen
}

// Changes only what differs, so focus, scrolling, typed text and loaded pictures stay.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  // A picture is replaced whole: while its successor loads, nobody should judge the old one.
  if (!old.children || old.tagName !== fresh.tagName || old.id !== fresh.id || old.tagName === "IMG") {
    return old.replaceWith(fresh);
  }
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);

  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  wanted.forEach((node, place) => {
    const here = old.childNodes[place] ?? null;
    const match = node.id ? [...old.children].find((child) => child.id === node.id) : !here?.id && here;
    if (!match) return old.insertBefore(node, here);
    if (match !== here) old.insertBefore(match, here);
    morph(match, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}
