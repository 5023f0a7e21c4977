"use strict";
const byId = id => document.getElementById(id);
const {epochs, bestEpoch, mistakes, labels, verdicts, perToken} =
  JSON.parse(byId("data").textContent);

// Strings are only ever appended as text, so nothing in the data can become markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The curves

// About five round numbers that cover the range.
function ticks(low, high, smallestStep) {
  const rough = Math.max((high - low) / 5, smallestStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find(times => times * unit >= rough);
  const first = Math.floor(low / step), steps = Math.max(Math.ceil(high / step) - first, 1);
  return Array.from({length: steps + 1}, (_, i) => +((first + i) * step).toPrecision(10));
}

function plot(section, columns, factor) {
  const curves = Object.entries(columns).map(([name, column], i) => ({
    name,
    style: `color: var(--${["blue", "orange", "green"][i]})`,
    points: epochs.filter(row => row[column] != null).map(row => [row.epoch, factor * row[column]]),
  })).filter(curve => curve.points.length);
  if (!curves.length) return;
  const values = curves.flatMap(curve => curve.points.map(point => point[1]));
  const levels = ticks(Math.min(...values), Math.max(...values), factor / 1000);
  const first = epochs[0].epoch, last = epochs.at(-1).epoch;
  const x = epoch => 56 + 444 * (last > first ? (epoch - first) / (last - first) : 0.5);
  const y = value => 190 - 180 * (value - levels[0]) / (levels.at(-1) - levels[0]);
  const best = epochs.map(row => row.epoch).filter(epoch => epoch === bestEpoch);
  section.append(
    html("p", {class: "legend"},
      curves.map(({name, style}) => html("span", {style}, `● ${name}`)),
      best.map(() => html("span", {}, "┆ best epoch"))),
    svg("svg", {viewBox: "0 0 512 215", role: "img", "aria-label": section.textContent},
      levels.map(level => svg("line", {x1: 46, x2: 510, y1: y(level), y2: y(level)})),
      levels.map(level => svg("text", {class: "level", x: 40, y: y(level) + 4}, level)),
      ticks(first, last, 1).filter(epoch => first <= epoch && epoch <= last)
        .map(epoch => svg("text", {x: x(epoch), y: 210}, epoch)),
      best.map(epoch => svg("line", {class: "best", x1: x(epoch), x2: x(epoch), y1: 4, y2: 190})),
      curves.toReversed().map(({name, style, points}) => svg("g", {style},
        svg("polyline", {points: points.map(([epoch, value]) => [x(epoch), y(value)]).join(" ")}),
        points.map(([epoch, value]) => svg("circle", {cx: x(epoch), cy: y(value), r: 3},
          svg("title", {}, `epoch ${epoch}: ${name} ${value.toPrecision(4)}`)))))));
  section.hidden = false;
}

// The search

// These scripts put no space between words, or (Korean) none before a word's particles.
const scripts = names => names.split(" ").map(name => `\\p{Script=${name}}`).join("");
const UNSPACED = scripts("Han Hiragana Katakana Hangul Thai Lao Khmer Myanmar Tibetan") + "ー";
const LETTER = `(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]`;  // of a word that spaces set apart

// Finds the query as whole words. The tokens may be cut anywhere but between two such letters.
function patternOf(query) {
  const pieces = query.normalize().match(new RegExp(`(?:${LETTER})+|\\S`, "gu"));
  if (!pieces) return null;
  const isWord = new RegExp(LETTER, "u");
  const escaped = pieces.map(piece => isWord.test(piece)
    ? `(?<!${LETTER})${piece}(?!${LETTER})`
    : `\\u{${piece.codePointAt(0).toString(16)}}`);
  return new RegExp(escaped.join("\\s*"), "giu");
}

// Each token as text and marks.
function marked(sentence, pattern) {
  const hits = pattern ? [...sentence.text.matchAll(pattern)] : [];
  let start = 0;
  return sentence.tokens.map(token => {
    const parts = [];
    let done = 0;
    for (const hit of hits) {
      const from = Math.max(hit.index - start, 0);
      const to = Math.min(hit.index + hit[0].length - start, token.length);
      if (from >= to) continue;
      parts.push(token.slice(done, from), html("mark", {}, token.slice(from, to)));
      done = to;
    }
    start += token.length + 1;
    return [...parts, token.slice(done)];
  });
}

// The sentences. A span is [start, end, index into labels, index into verdicts].

const RIGHT_TO_LEFT = new RegExp(`[${scripts("Arabic Hebrew Syriac Thaana Nko Adlam")}]`, "gu");
const isWrong = span => verdicts[span[3]] !== "correct";

// By most letters: the browser would go by the first, which may be that of a foreign name.
function directionOf(text) {
  const count = pattern => text.match(pattern)?.length ?? 0;
  return 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

function tokenTypes(sentence, side) {
  const types = sentence.tokens.map(() => "O");
  for (const [start, end, label] of sentence[side]) types.fill(labels[label], start, end);
  return types;
}

// Types are compared token by token, as in the confusion matrix.
function isChosen(sentence, span, {gold, guess, kind}) {
  const [start, end, , verdict] = span;
  if (!isWrong(span) || (kind && verdicts[verdict] !== kind)) return false;
  return sentence.goldTypes.slice(start, end).some((type, i) =>
    (!gold || type === gold) && (!guess || sentence.guessTypes[start + i] === guess));
}

function sideOf(sentence, side, filters) {
  const tokens = marked(sentence, filters.pattern);
  for (const i of sentence.unlabelled) {
    tokens[i] = [html("span", {class: "unlabelled", title: "unlabelled"}, tokens[i])];
  }
  const words = (start, end) => tokens.slice(start, end).flatMap(token => [" ", ...token]).slice(1);
  const parts = [];
  let done = 0;
  for (const span of sentence[side]) {
    if (perToken && !isWrong(span)) continue;
    const [start, end, label, verdict] = span;
    const entity = html("span", {class: "entity", title: verdicts[verdict].replace("_", " ")},
      words(start, end), html("small", {}, html("bdi", {}, labels[label])));
    entity.classList.toggle("wrong", isWrong(span));
    entity.classList.toggle("chosen", isChosen(sentence, span, filters));
    if (done < start) parts.push(words(done, start), " ");
    parts.push(entity, " ");
    done = end;
  }
  const attributes = {class: side, dir: directionOf(sentence.text)};
  return [html("span", {}, side), html("div", attributes, parts.flat(), words(done))];
}

function articleOf(sentence, filters) {
  const wrong = [...sentence.gold, ...sentence.guess].filter(isWrong);
  const kinds = new Set(wrong.map(span => verdicts[span[3]].replace("_", " ")));
  const place = `Sentence ${sentence.number}` + (sentence.line ? `, line ${sentence.line}` : "");
  return html("article", {},
    html("p", {}, perToken ? place : `${place}: ${[...kinds].join(", ")}`),
    sideOf(sentence, "gold", filters), sideOf(sentence, "guess", filters));
}

// The filters. They are kept in the page's address, so that Back, a reload or a link restores them.

const form = byId("filters"), list = byId("sentences");
const FIELDS = ["gold", "guess", "kind", "text"];
const cells = document.querySelectorAll(".heat button");
const readForm = () => Object.fromEntries(FIELDS.map(name => [name, form.elements[name].value]));

function show() {
  const filters = readForm();
  filters.pattern = patternOf(filters.text);
  const chosen = mistakes.filter(sentence =>
    [...sentence.gold, ...sentence.guess].some(span => isChosen(sentence, span, filters))
    && (!filters.pattern || sentence.text.search(filters.pattern) >= 0));
  const [some, all] = [chosen, mistakes].map(sentences => sentences.length.toLocaleString("en"));
  byId("count").value = `${some} of ${all} sentences`;
  for (const cell of cells) {
    cell.ariaPressed = cell.dataset.gold === filters.gold && cell.dataset.guess === filters.guess;
  }

  // Only a page of sentences is drawn at a time, which keeps a large corpus quick.
  function showMore() {
    const shown = list.childElementCount;
    list.append(...chosen.slice(shown, shown + 50).map(sentence => articleOf(sentence, filters)));
    byId("more").hidden = list.childElementCount === chosen.length;
  }
  byId("more").onclick = showMore;
  list.replaceChildren();
  showMore();
}

function addressOf(filters) {
  const address = new URL(location.href);
  address.hash = new URLSearchParams(Object.entries(filters).filter(([, value]) => value));
  return address;
}

function restore() {
  const saved = new URLSearchParams(location.hash.slice(1));
  for (const name of FIELDS) form.elements[name].value = saved.get(name) ?? "";
  show();
}

for (const sentence of mistakes) {
  sentence.tokens = sentence.tokens.map(token => token.normalize());  // as the query is
  sentence.text = sentence.tokens.join(" ");
  sentence.goldTypes = tokenTypes(sentence, "gold");
  for (const i of sentence.unlabelled) sentence.goldTypes[i] = null;  // not known to be `O`
  sentence.guessTypes = tokenTypes(sentence, "guess");
}

form.addEventListener("input", event => {
  show();
  // Back undoes a choice, but not each letter typed.
  const record = event.target.name === "text" ? "replaceState" : "pushState";
  history[record](null, "", addressOf(readForm()));
});
form.addEventListener("submit", event => event.preventDefault());
for (const cell of cells) {
  cell.addEventListener("click", () => {
    history.pushState(null, "", addressOf(cell.dataset));
    restore();
    byId("mistakes").scrollIntoView();
  });
}
addEventListener("popstate", restore);

const entityCurves = {F1: "dev_f1", precision: "dev_precision", recall: "dev_recall"};
plot(byId("loss"), {train: "train_loss", dev: "dev_loss"}, 1);
plot(byId("dev"), perToken ? {accuracy: "dev_f1"} : entityCurves, 100);
restore();
