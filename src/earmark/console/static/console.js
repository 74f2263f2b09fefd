// Conveniences only. Every page and form works without this file, but for a sign-in link.
"use strict";

function takeToken() {
  const field = document.getElementById("token");
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!field || !token) return;
  history.replaceState(null, "", location.pathname + location.search);
  field.value = token;
  // A link must not change who someone is without their say.
  if (!document.querySelector(".who")) field.form.requestSubmit();
}

// The second click of a double click would be told that it came late.
const sent = new WeakMap();
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (event.timeStamp - (sent.get(form) ?? -Infinity) < 5000) event.preventDefault();
  else sent.set(form, event.timeStamp);
});

// Or, if the next page was quick, it would land on the button of another request.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

addEventListener("keydown", (event) => {
  const find = document.getElementById("find");
  if (!find || event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("input")) return;
  event.preventDefault();
  find.focus();
});

addEventListener("hashchange", takeToken);
takeToken();
