// SVG elements, unit symbols in the style of APP-6, and room for labels.
// Looks are attributes, not CSS, so that a saved figure keeps them.

const FONT = "Helvetica, Arial, sans-serif";
const INK = "#1c2329",
  MUTED = "#56616b",
  DECISION = "#e69f00";
const LINES = ["#0060a8", "#c8321e", "#2e7d32"],
  FILLS = ["#80e0ff", "#ff8080", "#aaffaa"]; // own side, enemy, others

const OVAL = "M-3.5-3.5h7a3.5 3.5 0 0 1 0 7h-7a3.5 3.5 0 0 1 0-7z";
const circle = (y, r) => `M${-r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
// Each icon's path, given the half-width and half-height that it may reach in its frame.
const ICONS = {
  infantry: (w, h) => `M${-w} ${-h}L${w} ${h}M${-w} ${h}L${w} ${-h}`,
  mechanised: (w, h) => ICONS.infantry(w, h) + OVAL,
  armour: () => OVAL,
  "anti-armour": (w, h) => `M${-w} ${h}L0 ${-h}L${w} ${h}`,
  reconnaissance: (w, h) => `M${-w} ${h}L${w} ${-h}`,
  artillery: () => circle(0, 2.4) + circle(0, 1.4) + circle(0, 0.5),
  mortar: () => `M0 2.5V-6M-2.5-3.5L0-6L2.5-3.5${circle(4.3, 1.7)}`,
  "air defence": (w, h) => `M${-w} ${h}Q0 ${-h / 2} ${w} ${h}`,
  aviation: () => "M-6-3L6 3V-3L-6 3z",
  drone: () => "M-6-3L0 0L6-3L0 3z",
  supply: (w, h) => `M${-w} ${h / 2}H${w}`,
  other: () => "",
};

// A control character would spoil a saved figure, so it is spelt out.
const printable = (text) =>
  text.replace(
    /[\0-\x08\x0b-\x1f\x7f-\x9f]/g,
    (letter) => `\\x${letter.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = printable(text);
  return parent.appendChild(element);
}

function path(points) {
  return points.map(([x, y], n) => `${n ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

function line(parent, points, stroke, width, more = {}) {
  const look = { fill: "none", stroke, "stroke-width": width, ...more };
  return add(parent, "path", { d: path(points), ...look });
}

function arrow(parent, [x, y], [toX, toY], stroke, width, more = {}) {
  const angle = Math.atan2(toY - y, toX - x),
    size = 5 + 2 * width;
  const barb = (turn) => [toX - size * Math.cos(angle + turn), toY - size * Math.sin(angle + turn)];
  line(
    parent,
    [
      [x, y],
      [toX, toY],
    ],
    stroke,
    width,
    more,
  );
  line(parent, [barb(0.45), [toX, toY], barb(-0.45)], stroke, width);
}

function cross(parent, [x, y], size, stroke, width) {
  const d = `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`;
  return add(parent, "path", { d, stroke, "stroke-width": width });
}

// A friend is a blue rectangle and an enemy a red diamond. One that is not in the viewer's own
// sight has a dashed frame, and one that is destroyed is grey.
function symbol(parent, [x, y], { side, icon, lost = false, undetected = false }) {
  const group = add(parent, "g", { transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})` });
  const stroke = lost ? "#8a949c" : INK;
  add(group, "path", {
    d: ["M-13-9H13V9H-13z", "M0-13L13 0L0 13L-13 0z", "M-9-9H9V9H-9z"][side],
    fill: lost ? "#e4e4e4" : FILLS[side],
    "fill-opacity": undetected ? 0.55 : 1,
    stroke,
    "stroke-width": 1.3,
    "stroke-dasharray": undetected ? "3 2.5" : "none",
  });
  const d = side ? ICONS[icon](6.5, 6.5) : ICONS[icon](13, 9);
  add(group, "path", { d, fill: "none", stroke, "stroke-width": 1.1 });
  return group;
}

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(printable(text)).width;
}

function shortened(text, width, size, weight) {
  const letters = [...text].slice(0, 300);
  if (textWidth(text, size, weight) <= width) return text;
  while (letters.length && textWidth(`${letters.join("")}…`, size, weight) > width) letters.pop();
  return `${letters.join("")}…`;
}

// One line, or two if that is too few.
function wrapped(text, ...room) {
  const first = shortened(text, ...room),
    space = first.lastIndexOf(" ");
  if (first === text || space < 0) return [first];
  return [text.slice(0, space), shortened(text.slice(space + 1), ...room)];
}

function write(parent, [x, y], text, size, more = {}) {
  return add(parent, "text", { x, y, "font-size": size, fill: INK, ...more }, text);
}

// The rectangles of a panel that are in use. Nothing is printed over one.
class Room {
  taken = [];

  constructor(width, height) {
    Object.assign(this, { width, height });
  }

  // Takes the first of these centres at which a box fits, and returns it.
  claim(centres, width, height) {
    const inside = ([x, y]) =>
      2 * x >= width &&
      2 * y >= height &&
      x + width / 2 <= this.width &&
      y + height / 2 <= this.height;
    const clear = ([x, y]) =>
      this.taken.every(
        ([X, Y, W, H]) => 2 * Math.abs(x - X) >= width + W || 2 * Math.abs(y - Y) >= height + H,
      );
    const centre = centres.find((place) => inside(place) && clear(place));
    if (centre) this.taken.push([...centre, width, height]);
    return centre;
  }

  // Writes beside a symbol, where there is room.
  label(parent, [x, y], text, fill, weight = 400) {
    const size = 11.5,
      width = textWidth(text, size, weight) + 4,
      aside = width / 2 + 15;
    const offsets = [
      [aside, 0],
      [-aside, 0],
      [0, 22],
      [0, -22],
      [aside - 18, 22],
      [18 - aside, 22],
      [aside - 18, -22],
      [18 - aside, -22],
      [aside, 14],
      [-aside, 14],
      [aside, -14],
      [-aside, -14],
    ];
    const centre = this.claim(
      offsets.map(([dx, dy]) => [x + dx, y + dy]),
      width,
      15,
    );
    if (!centre) return;
    write(parent, [centre[0], centre[1] + 4], text, size, {
      fill,
      "font-weight": weight,
      "text-anchor": "middle",
      stroke: "#fff",
      "stroke-width": 3,
      "stroke-opacity": 0.85,
      "paint-order": "stroke",
    });
  }
}

// Places at and around a point, the nearest first.
function around([x, y]) {
  const ring = (radius) =>
    [6, 2, 0, 4, 7, 5, 1, 3].map((step) => [
      x + radius * Math.cos((step * Math.PI) / 4),
      y + radius * Math.sin((step * Math.PI) / 4),
    ]);
  return [[x, y], ...[10, 20, 30, 42, 56, 72].flatMap(ring)];
}
