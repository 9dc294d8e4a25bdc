// A playback: runs side by side under one clock, each with its map, timeline and events.

const WIDTH = 1100,
  GAP = 14,
  TIMELINE = 62,
  KEY = 22;
const PLAYING_SECONDS = 20; // for a whole run
const RECENT = 1 / 30; // the share of a run for which a shot stays bright

function clock(seconds) {
  const whole = Math.round(seconds),
    rest = whole % 60 ? ` ${whole % 60} s` : "";
  return whole < 120 ? `${whole} s` : `${Math.floor(whole / 60)} min${rest}`;
}

// A side's elements: as many as the scenario gives it, and [time, count] from the start on.
function strength(run, side, start) {
  const own = run.entities.filter((entity) => entity.side === side);
  const first = sum(own, (entity) => entity.elements);
  const losses = run.kills.filter(([, , victim]) => run.entities[victim].side === side);
  const steps = [[start, first], ...losses.map(([time], n) => [time, first - n - 1])];
  return { full: sum(own, (entity) => entity.strength), steps };
}

// Each side's strength over time. Returns a function that moves the cursor.
function timeline(parent, data, run, { x, y, width }) {
  const left = x,
    right = x + width - 112,
    top = y + 10,
    bottom = y + TIMELINE - 18;
  const at = (time) => left + ((right - left) * (time - data.start)) / (data.end - data.start);
  add(parent, "rect", {
    x: left,
    y: top - 3,
    width: right - left,
    height: bottom - top + 3,
    fill: "#f2f5f7",
  });
  const sides = [0, 1].map((side) => strength(run, side, data.start));
  const counts = sides.map(({ full, steps }, side) => {
    const level = (count) => bottom - ((bottom - top) * count) / (full || 1) + side;
    const stairs = steps.flatMap(([time, count], n) => [
      [at(time), level(count)],
      [at(steps[n + 1]?.[0] ?? data.end), level(count)],
    ]);
    line(parent, stairs, LINES[side], 1.6);
    return write(parent, [right + 8, top + 11 + 16 * side], "", 11.5, { fill: LINES[side] });
  });
  write(parent, [left, bottom + 13], clock(data.start), 10.5, { fill: MUTED });
  write(parent, [right, bottom + 13], clock(data.end), 10.5, { fill: MUTED, "text-anchor": "end" });
  const now = write(parent, [(left + right) / 2, bottom + 13], "", 11.5, {
    "font-weight": 700,
    "text-anchor": "middle",
  });
  const cursor = line(
    parent,
    [
      [0, top - 5],
      [0, bottom + 2],
    ],
    INK,
    1.2,
  );
  return (time) => {
    cursor.setAttribute("transform", `translate(${at(time)})`);
    now.textContent = `at ${clock(time)}`;
    sides.forEach(({ full, steps }, side) => {
      const [, count] = steps.findLast(([when]) => when <= time) ?? steps[0];
      counts[side].textContent = `${shortened(data.sides[side], 44, 11.5)} ${count}/${full}`;
    });
  };
}

function key(parent, data, y) {
  let x = 0;
  const entry = (name, draw) => {
    draw(add(parent, "g", { transform: `translate(${x + 10} ${y + 11}) scale(0.7)` }));
    write(parent, [x + 24, y + 15], name, 11, { fill: MUTED });
    x += textWidth(name, 11) + 37;
  };
  const stroke = (look) => (g) =>
    line(
      g,
      [
        [-13, 0],
        [13, 0],
      ],
      INK,
      1.6,
      look,
    );
  const unit = (look) => (g) => symbol(g, [0, 0], { icon: "other", ...look });
  data.sides.forEach((name, side) => entry(shortened(name, 60, 11), unit({ side })));
  if (data.end > data.start) {
    entry("undetected or stale", unit({ side: 1, undetected: true }));
    entry("lost", (g) => cross(g, [0, 0], 6, INK, 1.6));
    entry("route", stroke({ "stroke-dasharray": "2 5" }));
    entry("track", stroke({ opacity: 0.5 }));
    entry("fire", stroke({ "stroke-dasharray": "7 3" }));
  }
  if (data.runs.some((run) => run.orders.length))
    entry("order", (g) => arrow(g, [-13, 0], [13, 0], DECISION, 3));
  for (const kind of new Set(data.runs.flatMap((run) => run.areas.map((area) => area.kind)))) {
    entry(kind, (g) => add(g, "path", { d: "M-12-8H12V8H-12z", fill: AREAS[kind], opacity: 0.45 }));
  }
  if (data.ground) entry(`${data.ground.interval} m contours`, stroke({ stroke: "#8a6d3b" }));
}

// The wheel with Ctrl, or a double click, zooms about the pointer. Dragging moves the map.
function steer(map, look) {
  const pointer = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      map.ground.getScreenCTM().inverse(),
    );
    return [x - map.width / 2, map.height / 2 - y];
  };
  const move = (from, to, zoom) => {
    const { centre, scale } = map.camera;
    look({
      centre: centre.map((c, axis) => c + (from[axis] - to[axis] / zoom) / scale),
      scale: scale * zoom,
    });
  };
  let held = null;
  map.svg.onpointerdown = (event) => {
    held = pointer(event);
  };
  map.svg.onpointermove = (event) => {
    if (held && event.buttons) move(held, (held = pointer(event)), 1);
    else held = null;
  };
  map.svg.ondblclick = (event) => move(pointer(event), pointer(event), 2);
  map.svg.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    move(pointer(event), pointer(event), event.deltaY < 0 ? 1.2 : 1 / 1.2);
  };
}

// The menu has the first run's views. Another run may lack a group, and then shows its commander's.
function viewOf(run, first, chosen) {
  const { side, name } = first.views[chosen];
  const same = (view) => view?.side === side && view.name === name;
  return [run.views[chosen], ...run.views].find(same) ?? run.views.find((v) => v.side === side);
}

function playback(section) {
  const find = (selector) => section.querySelector(selector);
  const data = JSON.parse(find("script").textContent),
    svg = find("svg"),
    slider = find("[type=range]");
  const moving = data.end > data.start,
    width = (WIDTH + GAP) / data.runs.length - GAP;
  const [[west, south], [east, north]] = data.view;
  const height = Math.round(
    Math.min(
      data.runs.length > 1 ? 390 : 480,
      Math.max(280, (width * (north - south)) / (east - west)),
    ),
  );
  const titles = data.runs.map((run) => wrapped(run.title, width, 14, 700));
  const top = 25 + 17 * Math.max(...titles.map((lines) => lines.length));
  const whole = top + height + (moving ? TIMELINE : 0) + KEY;
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${whole}`);
  svg.setAttribute("font-family", FONT);
  add(svg, "rect", { width: WIDTH, height: whole, fill: "#fff" });
  key(svg, data, whole - KEY);
  const cursors = [],
    maps = data.runs.map((run, number) => {
      const x = number * (width + GAP);
      titles[number].forEach((text, n) =>
        write(svg, [x, 15 + 17 * n], text, 14, { "font-weight": 700 }),
      );
      write(svg, [x, top - 9], shortened(run.outcome, width, 12), 12, { fill: MUTED });
      if (moving) cursors.push(timeline(svg, data, run, { x, y: top + height, width }));
      return new BattleMap(svg, data, run, { x, y: top, width, height });
    });

  let time = data.opening,
    playing = false;
  function show(at = time) {
    time = Math.min(at, data.end);
    const chosen = moving ? find("select").selectedIndex : 0;
    for (const map of maps)
      map.draw(time, viewOf(map.run, data.runs[0], chosen), RECENT * (data.end - data.start));
    for (const cursor of cursors) cursor(time);
    for (const event of section.querySelectorAll("[data-time]")) {
      event.classList.toggle("later", Number(event.dataset.time) > time);
    }
    if (moving) [slider.value, find("output").value] = [time, clock(time)];
  }
  // Scrolls each list of events to the present.
  function follow() {
    for (const list of section.querySelectorAll(".events div")) {
      list.scrollTop =
        (list.querySelector(".later")?.offsetTop ?? list.scrollHeight) - 0.7 * list.clientHeight;
    }
  }
  function look(camera) {
    for (const map of maps) map.look(camera);
    show();
  }
  function play(on) {
    playing = on;
    find(".play").textContent = on ? "Pause" : "Play";
    const from = time < data.end ? time : data.start,
      began = performance.now();
    const frame = () => {
      if (!playing) return;
      show(
        from + ((data.end - data.start) * (performance.now() - began)) / (1000 * PLAYING_SECONDS),
      );
      follow();
      if (time < data.end) requestAnimationFrame(frame);
      else play(false);
    };
    frame();
  }
  const fit = () =>
    look({
      centre: middle(data.view),
      scale: Math.min(width / (east - west), height / (north - south)),
    });
  const jump = (at) => {
    play(false);
    show(Number(at));
  };

  for (const map of maps) steer(map, look);
  for (const button of section.querySelectorAll("[data-zoom]")) {
    button.onclick = () =>
      look({ ...maps[0].camera, scale: maps[0].camera.scale * button.dataset.zoom });
  }
  find(".fit").onclick = fit;
  if (moving) {
    slider.oninput = () => {
      jump(slider.value);
      follow();
    };
    find("select").onchange = () => show();
    find(".play").onclick = () => play(!playing);
    for (const event of section.querySelectorAll("[data-time]"))
      event.onclick = () => jump(event.dataset.time);
  }
  fit();
  follow();
}

document.querySelectorAll(".playback").forEach(playback);
