const card = JSON.parse(document.getElementById("card").textContent);
const form = document.getElementById("calculator");
const UNANSWERED = undefined;
const NOT_KNOWN = null;
const AMBIGUOUS = Symbol();

// The steps of the scoring table's lookup, for one cell's text. A number that cannot be read stays unanswered.
function answerTo(question, text) {
  if (text === UNANSWERED || text === AMBIGUOUS) return UNANSWERED;
  if (text === NOT_KNOWN) return question.points.length - 1;
  const word = (question.case_matters ? text : text.toLowerCase()).normalize();
  const words = new Map(question.words);
  if (words.has(word)) return words.get(word);
  const written = new RegExp(`^${card.number}$`).exec(word);
  if (!written) return question.is_number ? UNANSWERED : question.above;
  const number = Number(written[1]);
  const range = question.ranges.find(([cut, inclusive]) => number < cut || (inclusive && number === cut));
  return new Map(question.numbers).get(number) ?? (range ? range[2] : question.above);
}

// Not a field of type "number": a browser may drop the comma from that, and read 0,5 as 5.
function textIn(index) {
  const field = form.elements[`value-${index}`];
  field.disabled = form.elements[`unknown-${index}`].checked;
  if (field.disabled) return NOT_KNOWN;
  const typed = field.value.trim().replace("−", "-");
  if (typed === "") return UNANSWERED;
  if (field.options) return card.fields[index].choices[Number(typed)];
  if (new RegExp(`^${card.maybeThousands}$`).test(typed) && isPlausible(1000 * typed, index)) return AMBIGUOUS;
  return new RegExp(`^(${card.decimalComma})$`).test(typed) ? typed.replace(",", ".") : typed;
}

function isPlausible(number, index) {
  const [low, high] = card.fields[index].plausible ?? [-Infinity, Infinity];
  return !(number < low || number > high);
}

// A question that only tests for a gap is answered by one.
const isOpen = ({ points }, answer) => answer === points.length - 1 && points.length > 2;

const isOdd = (question, text, answer) =>
  answer !== UNANSWERED && !isOpen(question, answer) && !isPlausible(parseFloat(text), question.field);

// The total so far, and the least and the most that it could be if every value were known.
function totalsOf(answers) {
  let [total, least, most] = [0, 0, 0];
  answers.forEach((answer, i) => {
    const points = card.questions[i].points.flat();
    const possible = isOpen(card.questions[i], answer) ? points : [points[answer]];
    total += points[answer];
    least += Math.min(...possible);
    most += Math.max(...possible);
  });
  return [total, least, most];
}

function intervalOf(stage, least, most) {
  const first = Math.max(stage.totals.findLastIndex((total) => total <= least), 0);
  const beyond = stage.totals.findIndex((total) => total >= most) + 1 || stage.totals.length;
  const widest = (side, pick) => stage.shown[side][stage[side].indexOf(pick(...stage[side].slice(first, beyond)))];
  return `${widest("lower", Math.min)} to ${widest("upper", Math.max)}`;
}

function update() {
  const texts = card.fields.map((_, index) => textIn(index));
  const answers = card.questions.map((question) => answerTo(question, texts[question.field]));
  card.questions.forEach(({ field }, i) => {
    form.elements[`value-${field}`].ariaInvalid = answers[i] === UNANSWERED && texts[field] !== UNANSWERED;
  });
  const asked = [...answers, UNANSWERED].indexOf(UNANSWERED);
  const [total, least, most] = totalsOf(answers.slice(0, asked));
  const stage = card.stages[asked];
  const at = stage.totals.indexOf(total);
  const settled = most <= (stage.low ?? -Infinity) ? "low" : least >= (stage.high ?? Infinity) ? "high" : "";
  const hasTypo = form.querySelector("[aria-invalid=true]");
  const odd = card.questions.find((question, i) => isOdd(question, texts[question.field], answers[i]));
  const side = card.threshold && !hasTypo && !odd ? settled : "";
  const show = (id, text) => (document.getElementById(id).textContent = text);
  show("risk", stage.shown.risks[at]);
  document.getElementById("risk").dataset.value = stage.risks[at];
  show("interval", `95% interval ${intervalOf(stage, least, most)}`);
  show("total", `Total ${total} after ${asked} of ${card.questions.length} questions`);
  if (hasTypo) {
    show("advice", "Type a plain number, such as 1500 or 1.5.");
  } else if (odd) {
    show("advice", `Check ${odd.column}: ${texts[odd.field]} is far outside the usual ${card.fields[odd.field].usual}.`);
  } else if (side) {
    const end = side === "low" ? "below" : "above";
    show("advice", `You can stop here: ${side} risk. Whatever the other answers, it would end ${end} ${card.threshold}.`);
  } else if (asked < answers.length) {
    show("advice", `Next: ${card.questions[asked].column}`);
  } else if (card.threshold) {
    const open = card.questions.filter((question, i) => isOpen(question, answers[i])).map(({ column }) => column);
    show("advice", `No verdict: the risk could be on either side of ${card.threshold}, depending on ${open.join(", ")}.`);
  } else {
    show("advice", asked ? "All questions are answered." : "This card has no questions.");
  }
  document.getElementById("result").className = side;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update));
update();
