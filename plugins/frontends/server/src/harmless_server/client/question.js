// A question, as a card that waits for its answer.

import { argumentList } from "./calls.js";
import { diffLines, isDiff } from "./diff.js";
import { el, visible } from "./dom.js";
import { markdown } from "./markdown.js";

const MOST_BUTTONS = 4;
const USUAL = ["yes", "session", "mode", "no"];

export function questionCard({ id, question, child }, answer) {
  const isApproval = question.type === "approval";
  const isOpen = !question.choices.length;
  const label = isOpen ? "Your answer" : "Add a note (optional)";
  const words = el("input", { type: question.secret ? "password" : "text", placeholder: label });
  words.ariaLabel = label;
  words.autocomplete = "off";

  const fields = el("fieldset");
  const send = async (choice) => {
    fields.disabled = true;
    fields.disabled = await answer({ id, choice, text: words.value });
  };
  const buttons = question.choices.map((choice, index) => {
    const isPlain = isApproval && !choice.grants?.length;
    const text = (isPlain && { yes: "Approve", no: "Deny" }[choice.key]) || choice.label;
    const button = el("button", { type: "button", title: choice.detail }, visible(text));
    if (choice.note) button.append(el("small", {}, choice.note));
    const leads = question.default ? choice.key === question.default : !index && choice.accepts;
    button.classList.toggle("primary", leads && question.choices.some((one) => !one.accepts));
    button.ariaCurrent = choice.key === question.default;
    button.dataset.key = choice.key;
    // The second half of a double click must not answer the question that comes next.
    button.onclick = (event) => event.detail < 2 && send(choice.key);
    return button;
  });
  const isList = !isApproval && buttons.length > MOST_BUTTONS;
  const rare = buttons.filter(({ dataset }) => isApproval && !USUAL.includes(dataset.key));
  const usual = buttons.filter((button) => !rare.includes(button));
  const choices = el(isList ? "div.choices.list" : "div.choices", {}, ...usual);
  if (isOpen) choices.append(el("button.primary", {}, "Answer"));
  fields.append(words, choices);
  if (rare.length) {
    const more = el("summary", {}, "More choices");
    fields.append(el("details", {}, more, el("div.choices.list", {}, ...rare)));
  }

  const kind = isApproval ? "Approval needed" : question.type === "plan_review" ? "Plan" : "Question";
  const asker = child ? ` · subagent ${child.title}` : "";
  const card = el(
    "form.question",
    { ariaLabel: kind },
    el("div.kind", {}, kind + asker),
    el("p", {}, visible(question.text)),
    detailOf(question),
    fields,
  );
  card.classList.toggle("approval", isApproval);
  card.onsubmit = (event) => {
    event.preventDefault();
    if (isOpen) send(null); // Enter never approves.
  };
  return card;
}

function detailOf({ type, detail, call }) {
  let body;
  if (type === "plan_review") body = markdown(detail);
  else if (isDiff(detail)) body = diffLines(detail);
  else if (detail) body = el("pre", {}, visible(detail));
  else if (call) body = argumentList(call.arguments);
  return body && el("div.detail", { tabIndex: 0 }, body);
}
