// Conveniences only: every page works without this file.
"use strict";

const form = document.querySelector("form[data-draft]");
const help = document.querySelector(".help");

// Storage may be blocked or full, which must never get in the way of answering.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

function keepDraft(storage) {
  const entries = [...new FormData(form)];
  storage.setItem(form.dataset.draft, JSON.stringify({ version: form.dataset.version, entries }));
}

function restoreDraft(storage) {
  const draft = JSON.parse(storage.getItem(form.dataset.draft));
  // A draft of another version is older than the answer that was saved since.
  if (draft?.version !== form.dataset.version) return;
  for (const field of form.querySelectorAll("input:not([type=hidden]), [data-count], textarea")) {
    const values = draft.entries.filter(([name]) => name === field.name).map(([, value]) => value);
    if (field.type === "checkbox" || field.type === "radio") field.checked = values.includes(field.value);
    else field.value = values[0] ?? "";
  }
}

function showTally() {
  const all = form.querySelectorAll("[name=excluded]").length;
  const out = form.querySelectorAll("[name=excluded]:checked").length;
  const tally = form.querySelector(".tally");
  const text = out ? `Keeping ${all - out}, excluding ${out}` : `Keeping all ${all}`;
  if (tally.textContent !== text) tally.textContent = text;
}

// Only how many keys are pressed and characters pasted, as the consent text says.
function countTyping() {
  const { name, keys, pasted } = form.elements;
  const add = (count, more) => (count.value = Number(count.value) + more);
  add(keys, 0);
  add(pasted, 0);
  name.addEventListener("keydown", (event) => {
    const writesNothing = ["Alt", "Control", "Enter", "Meta", "Shift", "Tab"].includes(event.key);
    if (!writesNothing && !event.ctrlKey && !event.metaKey) add(keys, 1);
  });
  name.addEventListener("paste", (event) => add(pasted, event.clipboardData.getData("text").length));
  name.addEventListener("drop", (event) => add(pasted, event.dataTransfer.getData("text").length));
}

if (form) {
  if (!("posted" in form.dataset)) withStorage(restoreDraft);
  if (form.elements.keys) countTyping();
  showTally();
  form.addEventListener("input", () => {
    withStorage(keepDraft);
    showTally();
  });

  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !help.open) return;
    help.open = false;
    help.querySelector("summary").focus();
  });
  // Left open, the instructions would cover whatever has the focus.
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, (event) => {
      if (!help.contains(event.target)) help.open = false;
    });
  }
}

// The second half of a double click would otherwise land on the next page's button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

const ended = document.querySelector("[data-forget]")?.dataset.forget;
if (ended) {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(ended)) storage.removeItem(key);
  });
}
