const card = JSON.parse(document.getElementById("card").textContent);
const form = document.getElementById("calculator");
const compare = {
  ">": (x, cut) => x > cut,
  ">=": (x, cut) => x >= cut,
  "<": (x, cut) => x < cut,
  "<=": (x, cut) => x <= cut,
  "=": (x, cut) => x === cut,
};

// Not a field of type "number": a browser may drop the comma from that, and read 0,5 as 5.
function numberIn(text) {
  const typed = text.trim().replace("−", "-");
  const plain = new RegExp(`^(${card.decimalComma})$`).test(typed) ? typed.replace(",", ".") : typed;
  return /^[-+]?(\d+[.,]?|\d*\.\d+)(e[-+]?\d+)?$/i.test(plain) ? parseFloat(plain) : undefined;
}

// undefined: not answered yet. null: not known.
function valueOf(index) {
  const column = card.columns[index];
  const field = form.elements[`value-${index}`];
  field.disabled = form.elements[`unknown-${index}`].checked;
  field.ariaInvalid = false;
  if (field.disabled) return null;
  if (field.value === "") return undefined;
  if (column.kind !== "number") return column.categories[Number(field.value)];
  const number = numberIn(field.value);
  field.ariaInvalid = number === undefined;
  return column.special.includes(number) ? null : number;
}

// The rule's points, and the least and the most that they could be if the value were known.
function pointsOf(rule, value) {
  if (rule.operator === "missing") return Array(3).fill(value === null ? rule.points : 0);
  const possible = [0, rule.points, rule.missing];
  if (value === null) return [rule.missing, Math.min(...possible), Math.max(...possible)];
  const met = rule.operator === "in" ? rule.categories.includes(value) : compare[rule.operator](value, rule.cut);
  return Array(3).fill(met ? rule.points : 0);
}

function update() {
  const values = card.columns.map((_, index) => valueOf(index));
  let asked = 0;
  let sums = [0, 0, 0];
  for (const rule of card.rules) {
    if (values[rule.column] === undefined) break;
    sums = pointsOf(rule, values[rule.column]).map((points, i) => sums[i] + points);
    asked += 1;
  }
  const [total, least, most] = sums;
  const stage = card.stages[asked];
  const at = stage.totals.indexOf(total);
  const first = Math.max(stage.totals.findLastIndex((t) => t <= least), 0);
  const beyond = stage.totals.findIndex((t) => t >= most) + 1 || stage.totals.length;
  const widest = (values, texts, pick) => texts[values.indexOf(pick(...values.slice(first, beyond)))];
  const lower = widest(stage.lowerValues, stage.lower, Math.min);
  const upper = widest(stage.upperValues, stage.upper, Math.max);
  const sure = stage.known.reduce((sum, i) => sum + pointsOf(card.rules[i], values[card.rules[i].column])[0], total);
  const side = sure < stage.below ? "low" : sure > stage.above ? "high" : "";
  const show = (id, text) => (document.getElementById(id).textContent = text);
  show("risk", stage.shown[at]);
  document.getElementById("risk").dataset.value = stage.risks[at];
  show("interval", `95% interval ${lower} to ${upper}`);
  show("total", `Total ${total} after ${asked} of ${card.rules.length} rules`);
  show(
    "advice",
    form.querySelector("[aria-invalid=true]")
      ? "Type a plain number, such as 1500 or 1.5."
      : side
        ? `You can stop here: ${side} risk. Whatever the other answers, it would end ${side === "low" ? "below" : "above"} ${card.threshold}.`
        : `Next: ${card.columns[card.rules[asked].column].name}`,
  );
  document.getElementById("result").className = side;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update));
update();
