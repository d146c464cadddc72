const card = JSON.parse(document.getElementById("card").textContent);
const form = document.getElementById("calculator");
const UNANSWERED = undefined;
const NOT_KNOWN = null;

const matches = (pattern, text) => new RegExp(`^(?:${pattern})$`).exec(text);
const control = (kind, index) => form.elements[`${kind}-${index}`];
const show = (id, text) => (document.getElementById(id).textContent = text);

function isPlausible(number, field) {
  const [low, high] = field.plausible ?? [-Infinity, Infinity];
  return !(number < low || number > high);
}

// What one field holds: its `text`, and a `fault` if that cannot be used as it is.
// No field has the type "number": a browser may drop the comma from that, and read 0,5 as 5.
function entryIn(field, index) {
  const input = control("value", index);
  input.disabled = control("unknown", index).checked;
  if (input.disabled) return { text: NOT_KNOWN };
  const typed = input.value.normalize("NFKC").trim().replace("−", "-");
  if (typed === "") return { text: UNANSWERED };
  if (input.options) return { text: field.choices[Number(typed)] };
  if (matches(card.maybeThousands, typed) && isPlausible(1000 * typed, field)) {
    return { text: UNANSWERED, fault: `${typed} could mean ${1000 * typed} or ${1 * typed}. Type one of those.` };
  }
  const text = matches(card.decimalComma, typed) ? typed.replace(",", ".") : typed;
  if (field.codes.includes(text.toLowerCase())) return { text };
  if (!matches(card.number, text.toLowerCase()) || !Number.isFinite(parseFloat(text))) {
    return { text: UNANSWERED, fault: "Type a plain number, such as 1500 or 1.5." };
  }
  if (isPlausible(parseFloat(text), field)) return { text };
  if (control("sure", index).checked) return { text, isOdd: true };
  return { text: UNANSWERED, isOdd: true, fault: `${typed} is far outside the usual ${field.usual}.` };
}

// The steps of the scoring table's lookup.
function answerTo(question, entries) {
  const text = question.either.length ? eitherIn(question.either, entries) : entries[question.field].text;
  if (text === UNANSWERED) return UNANSWERED;
  if (text === NOT_KNOWN) return question.points.length - 1;
  const word = (question.case_matters ? text : text.toLowerCase()).normalize();
  const words = new Map(question.words);
  if (words.has(word)) return words.get(word);
  const number = parseFloat(word);
  const range = question.ranges.find(([cut, inclusive]) => number < cut || (inclusive && number === cut));
  return new Map(question.numbers).get(number) ?? (range ? range[2] : question.above);
}

function eitherIn(parts, entries) {
  const answers = parts.map((part) => answerTo(part, entries));
  if (parts.some(({ points }, i) => points[answers[i]] > 0)) return "yes";
  if (answers.includes(UNANSWERED)) return UNANSWERED;
  return parts.some(({ points }, i) => answers[i] === points.length - 1) ? NOT_KNOWN : "no";
}

// A question that only tests for a gap is answered by one.
const isOpen = ({ points }, answer) => answer === points.length - 1 && points.length > 2;

// The state after these answers. `least` and `most` bound the total that the case would have if every value were known.
function stateAfter(answers) {
  let [total, least, most] = [0, 0, 0];
  answers.forEach((answer, i) => {
    const { points } = card.questions[i];
    const possible = isOpen(card.questions[i], answer) ? points : [points[answer]];
    total += points[answer];
    least += Math.min(...possible);
    most += Math.max(...possible);
  });
  const stage = card.stages[answers.length];
  const first = Math.max(stage.totals.findLastIndex((total) => total <= least), 0);
  const beyond = stage.totals.findIndex((total) => total >= most) + 1 || stage.totals.length;
  const side = most <= (stage.low ?? -Infinity) ? "low" : least >= (stage.high ?? Infinity) ? "high" : "";
  return { stage, at: stage.totals.indexOf(total), first, beyond, side: card.threshold ? side : "" };
}

function intervalOf({ stage, first, beyond }) {
  const widest = (side, pick) => stage.shown[side][stage[side].indexOf(pick(...stage[side].slice(first, beyond)))];
  return `95% interval ${widest("lower", Math.min)} to ${widest("upper", Math.max)}`;
}

function groupOf({ stage, first, beyond }) {
  return stage.groups ? `Risk group: ${[...new Set([stage.groups[first], stage.groups[beyond - 1]])].join(" to ")}` : "";
}

function adviceOn(state, answers, asked) {
  const next = card.questions[asked];
  if (!card.questions.length) return "This card has no questions, so every case has this risk.";
  if (card.foregone) return `${card.foregone} No answer can change that.`;
  if (state.side && next) return `You can stop here: ${card.decisions[state.side]}. ${card.reasons[state.side]}`;
  if (state.side) return `Decision: ${card.decisions[state.side]}, at a threshold of ${card.threshold}.`;
  if (answers.slice(asked).some((answer) => answer !== UNANSWERED)) {
    return `${next.title} was skipped, so later answers do not count yet. Answer it, or tick “not known”.`;
  }
  if (next) return asked ? `Next: ${next.title}` : `Nothing is answered yet: this is the average risk. Begin with ${next.title}.`;
  if (!card.threshold) return "All questions are answered.";
  const open = card.questions.filter((question, i) => isOpen(question, answers[i])).map(({ title }) => title);
  return `No verdict: the risk could be on either side of ${card.threshold}, depending on ${open.join("; ")}.`;
}

// Below each field, so that it can be read where the result is out of sight.
function showNotes(entries, answers, asked) {
  const notes = entries.map(({ fault }) => fault ?? "");
  card.questions.slice(0, asked).forEach((question, i) => {
    const { stage, at, side } = stateAfter(answers.slice(0, i + 1));
    const stop = side && !card.foregone && i + 1 < answers.length ? ` You can stop: ${card.decisions[side]}.` : "";
    notes[question.field] = `${question.shown[answers[i]]}: total ${stage.shown.totals[at]}, risk ${stage.shown.risks[at]}.${stop}`;
  });
  entries.forEach(({ fault, isOdd }, index) => {
    show(`note-${index}`, notes[index]);
    control("value", index).ariaInvalid = Boolean(fault);
    control("sure", index).parentElement.hidden = !isOdd;
  });
}

function update() {
  const entries = card.fields.map(entryIn);
  const answers = card.questions.map((question) => answerTo(question, entries));
  const asked = [...answers, UNANSWERED].indexOf(UNANSWERED);
  const state = stateAfter(answers.slice(0, asked));
  const { stage, at } = state;
  const faulty = entries.findIndex(({ fault }) => fault);
  const isSound = faulty < 0;
  showNotes(entries, answers, asked);
  show("risk", isSound ? stage.shown.risks[at] : "–");
  document.getElementById("risk").dataset.value = isSound ? stage.risks[at] : "";
  show("interval", isSound ? intervalOf(state) : "");
  show("curves", isSound ? stage.curves.map((texts) => texts[at]).join("\n") : "");
  show("group", isSound && asked === answers.length ? groupOf(state) : "");
  show("total", isSound ? `Total ${stage.shown.totals[at]} after ${asked} of ${answers.length} questions` : "");
  show("advice", isSound ? adviceOn(state, answers, asked) : `Check ${card.fields[faulty].title}: ${entries[faulty].fault}`);
  document.getElementById("result").className = isSound && !card.foregone ? state.side : "";
}

form.addEventListener("input", ({ target }) => {
  if (target.id.startsWith("value-")) control("sure", target.id.slice("value-".length)).checked = false;
  update();
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update));
form.hidden = false;
update();
