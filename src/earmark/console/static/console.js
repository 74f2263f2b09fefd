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

// A button that ends something asks once more, in the same place, with room for a reason.
function needsSecondTap(form) {
  if (!form.matches(".twice:not(.armed)") || form.elements.reason.value.trim()) return false;
  const button = form.querySelector("button");
  button.textContent = button.dataset.again;
  form.classList.add("armed");
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "confirmed", value: "1" }));
  // On a phone, the keyboard would move the page under the finger.
  if (matchMedia("(pointer: fine)").matches) form.elements.reason.focus({ preventScroll: true });
  return true;
}

// A page sends one answer. The stylesheet keeps a late tap off the page that follows.
let sentAt = -Infinity;
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (event.timeStamp - sentAt < 5000 || needsSecondTap(form)) event.preventDefault();
  else sentAt = event.timeStamp;
});

// A double click is one click, however quick the next page was.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post]:not(.armed) button")) event.preventDefault();
});

addEventListener("keydown", (event) => {
  const find = document.getElementById("find");
  if (!find || event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("input, select")) return;
  event.preventDefault();
  find.focus();
});

addEventListener("hashchange", takeToken);
takeToken();
