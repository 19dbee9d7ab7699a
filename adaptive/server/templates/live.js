"use strict";
{% include "sharing.js" %}


// The server makes every page. This script fetches the page again and changes what differs, so
// that focus, selection, scrolling and half-typed fields stay as they are.
const PERIOD = 800, SOON = 400, PATIENCE = 10000, NOTICE = 6000, SETTLE = 1500;  // milliseconds
const main = document.querySelector("main");
let timer, noticeTimer, turn = 0, heard = new Date(), steered = null;
const posting = new Set();

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // An element with an id is never reused for another, so a button keeps its trial.
  const children = [...fresh.childNodes], ids = new Set(children.map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  const keyed = new Map([...old.children].map((child) => [child.id, child]));
  children.forEach((child, place) => {
    const here = old.childNodes[place] ?? null;
    const kept = child.id ? keyed.get(child.id) : here && !here.id ? here : null;
    if (!kept || kept !== here) old.insertBefore(kept ?? child, here);
    if (kept) patch(kept, child);
  });
  while (old.childNodes.length > children.length) old.lastChild.remove();
}

function say(id, text, tone) {
  const line = document.getElementById(id);
  if (line.textContent !== text) line.textContent = text;
  line.hidden = !text;
  if (tone) line.className = tone;
}

function connection(trouble) {
  document.body.classList.toggle("offline", Boolean(trouble));
  say("connection", trouble && `${trouble} This is how things stood at ${heard.toLocaleTimeString()}.`);
}

async function update() {
  clearTimeout(timer);
  const mine = ++turn;
  try {
    const options = { headers: { "X-Update": "1" }, signal: AbortSignal.timeout(PATIENCE) };
    const response = await fetch(location.href, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (mine !== turn) return;
    if (response.status === 401) {
      connection("The server has a new token: open the link that it printed.");
    } else {
      patch(main, page.querySelector("main#page"));  // throws on a proxy's own error page
      document.title = page.title;
      heard = new Date();
      connection("");
    }
  } catch {
    if (mine !== turn) return;
    connection("Disconnected from the server, and trying again.");
  }
  schedule();
}

function schedule() {
  if (document.hidden || "still" in main.dataset) return;
  timer = setTimeout(update, "loading" in main.dataset ? SOON : PERIOD);
}

function fieldsOf(form) {
  const body = {};
  for (const field of form.querySelectorAll("input[name]")) {
    if (field.type === "hidden") body[field.name] = JSON.parse(field.value);
    else if (field.value !== field.defaultValue) body[field.name] = field.value ? field.value / field.dataset.scale : null;
  }
  return body;
}

async function post(form) {
  if (posting.has(form)) return;
  posting.add(form);
  const { proof, done, undone } = form.dataset, body = fieldsOf(form);
  clearTimeout(noticeTimer);
  try {
    const response = await fetch(form.action, { method: "POST", body: JSON.stringify(body) });
    const answer = await response.json();
    const changed = proof ? answer[proof] : Object.keys(body).length;
    if (answer.error) say("notice", `Nothing was changed: ${answer.error}`, "bad");
    else if (changed) say("notice", done, "good");
    else say("notice", `Nothing was changed: ${undone}`, "warning");
    if (!answer.error) form.reset();
  } catch {
    say("notice", "The server did not answer, so the change may not have been made.", "bad");
  }
  noticeTimer = setTimeout(() => say("notice", ""), NOTICE);
  posting.delete(form);
  update();
}

// After a click, another trial's button or Resume may move under the pointer. A second click in
// the same place, so soon, was not meant for it.
function isRepeat(click) {
  const near = steered && Math.hypot(click.clientX - steered.clientX, click.clientY - steered.clientY) < 10;
  return click.detail > 1 || (near && click.timeStamp < steered.timeStamp + SETTLE);
}

// The ticked studies are kept in the address, so that they outlast a search, a sort and a link.
const ticks = () => new URLSearchParams(location.search).getAll("study");

function withTicks(query, names) {
  const given = new URLSearchParams([...new URLSearchParams(query)].filter(([name, value]) => value && name !== "study"));
  for (const name of names) given.append("study", name);
  return `${location.pathname}${given.size ? "?" : ""}${given}`;
}

function go(address) {
  history.replaceState(null, "", address);
  update();
}

const narrow = (form) => go(withTicks(new FormData(form), ticks()));

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-ticks]");
  if (link) link.href = withTicks(link.search, ticks());
  if (!event.detail || !event.target.closest("form[data-done] button")) return;  // 0 is a key
  if (isRepeat(event)) event.preventDefault();
  else steered = event;
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("done" in form.dataset) post(form);
  else if ("narrows" in form.dataset) narrow(form);
  else return;
  event.preventDefault();
});
document.addEventListener("input", ({ target }) => {
  if (target.type === "checkbox") {
    const others = ticks().filter((name) => name !== target.value);
    go(withTicks(location.search, target.checked ? [...others, target.value] : others));
  } else if (target.form && "narrows" in target.form.dataset) {
    narrow(target.form);
  }
});
document.addEventListener("visibilitychange", () => document.hidden || "still" in main.dataset || update());
schedule();
