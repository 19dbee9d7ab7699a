// Signs in with the token in a link, and copies a read-only link to the view.
async function signIn() {
  const address = new URL(location.href);
  const token = new URLSearchParams(address.hash.slice(1)).get("token") ?? address.searchParams.get("token");
  if (token === null) return;
  address.hash = "";
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  const answer = await fetch(address, { method: "POST", body: new URLSearchParams({ token }), redirect: "manual" });
  if (answer.type === "opaqueredirect") location.reload();
  else document.getElementById("wrong")?.removeAttribute("hidden");
}

// The token is fetched only now, so that a saved page holds none.
async function share(button) {
  const field = document.getElementById("link"), label = button.dataset.label ??= button.textContent;
  const answer = await fetch("/link").catch(() => null);
  if (answer?.ok) {
    field.value = location.href.split("#")[0] + await answer.text();
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    } catch {  // a page without TLS has no clipboard
      field.hidden = false;
      field.select();
      button.textContent = "Copy this link";
    }
  } else {
    button.textContent = "The server gave no link";
  }
  setTimeout(() => { button.textContent = label; }, 3000);
}

document.getElementById("share")?.addEventListener("click", ({ target }) => share(target));
document.getElementById("link")?.addEventListener("blur", ({ target }) => { target.hidden = true; });
addEventListener("hashchange", signIn);
signIn();
