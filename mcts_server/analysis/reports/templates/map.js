// One map of a playback: the ground, and on it a run at one time, as the viewer knows it.

const MOST_SYMBOLS = 18; // on one map; more entities than this are drawn by group
const MOST_SHOTS = 50; // recent ones on one map, and as many older kills
const TRUTH = -1; // the side of the view that shows everything
const HALO = "#c9b6f2";
const AREAS = {
  cover: "#8d7b68",
  concealment: "#4f9a52",
  "slow going": "#4aa3c7",
  "no going": "#3d4852",
};

// An entity's track has a row [time, x, y] wherever its velocity changes.
function placeAt(track, time) {
  const index = Math.max(
    0,
    track.findLastIndex((row) => row[0] <= time),
  );
  const [from, x, y] = track[index];
  const [to, nextX, nextY] = track[index + 1] ?? track[index];
  const share = to > from ? Math.max(0, time - from) / (to - from) : 0;
  return [x + share * (nextX - x), y + share * (nextY - y)];
}

// What a view has of an entity at a time: whether he is on its map, where, and as of when.
function knowledge(run, view, number, time) {
  const { side, track } = run.entities[number];
  const history = run.histories[view.contacts[number]];
  const [, status, seen, ...place] = history.findLast(([when]) => when <= time) ?? [];
  const enemy = side === (view.side === 1 ? 0 : 1);
  const inSight = !enemy || status === "held" || status === "dead";
  if (inSight || view.side === TRUTH)
    return { known: true, inSight, asOf: time, place: placeAt(track, time) };
  const asOf = seen ?? time - view.delay;
  return {
    known: status === "reported" || status === "lost",
    inSight,
    asOf,
    place: place.length ? place : placeAt(track, asOf),
  };
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const middle = (points) => [0, 1].map((axis) => sum(points, (p) => p[axis]) / points.length);

function grouped(items, key) {
  const groups = new Map(items.map((item) => [key(item), []]));
  for (const item of items) groups.get(key(item)).push(item);
  return [...groups.values()];
}

// Entities that share a symbol: each alone if there is room, else by group, else by neighbourhood.
// A group that has one of the `apart` is never merged with its neighbours.
function clusters(entities, apart) {
  const groups = grouped(entities, (e) => `${e.side} ${e.group || `#${e.number}`}`);
  const near = (a, b) => a !== b && Math.hypot(a.spot[0] - b.spot[0], a.spot[1] - b.spot[1]) < 20;
  if (entities.length <= MOST_SYMBOLS) {
    const crowded = (group) => group.some((a) => group.some((b) => near(a, b)));
    return groups.flatMap((group) => (crowded(group) ? [group] : group.map((entity) => [entity])));
  }
  const single = groups.filter(apart).slice(0, 4),
    rest = groups.filter((g) => !single.includes(g));
  let found = rest;
  for (let cell = 24; single.length + found.length > MOST_SYMBOLS; cell *= 1.3) {
    const square = (group) => middle(group.map((e) => e.spot)).map((v) => Math.floor(v / cell));
    found = grouped(rest, (group) => `${group[0].side} ${square(group)}`).map((all) => all.flat());
  }
  const standing = (cluster) => cluster.some((entity) => entity.elements);
  return found === rest ? groups : [...single, ...found.filter(standing)];
}

function nameOf(cluster) {
  const shared = (key) => cluster.every((e) => e[key] === cluster[0][key]) && cluster[0][key];
  const name = cluster.length === 1 ? cluster[0].name : shared("group") || shared("type") || "";
  const left = sum(cluster, (e) => e.elements),
    full = sum(cluster, (e) => e.strength);
  return `${shortened(name, 130, 11.5)} ${full > 1 ? `${left}/${full}` : ""}`.trim();
}

// That of the latest news of any of them. A run does not say how old it was at the start.
function ageOf(entities, time, start) {
  const asOf = Math.max(...entities.map((entity) => entity.asOf));
  return time - asOf < 1 ? "" : `, ${asOf <= start ? "≥ " : ""}${clock(time - asOf)} old`;
}

class BattleMap {
  constructor(parent, data, run, box) {
    Object.assign(this, { data, run, width: box.width, height: box.height });
    this.svg = add(parent, "svg", { ...box, class: "map" });
    this.ground = add(this.svg, "g");
    this.forces = add(this.svg, "g");
    const edge = { width: box.width, height: box.height, fill: "none", stroke: "#8a949c" };
    add(this.svg, "rect", edge);
  }

  // A point in metres, on the panel.
  project([x, y]) {
    const { centre, scale } = this.camera;
    return [this.width / 2 + (x - centre[0]) * scale, this.height / 2 - (y - centre[1]) * scale];
  }

  look(camera) {
    this.camera = camera;
    const { ground } = this.data,
      { areas, objective } = this.run,
      layer = this.ground;
    const project = (point) => this.project(point);
    layer.replaceChildren();
    add(layer, "rect", { width: this.width, height: this.height, fill: "#f4f2ea" });
    if (ground) {
      const [[x, bottom], [right, y]] = ground.corners.map(project);
      const box = { x, y, width: right - x, height: bottom - y, preserveAspectRatio: "none" };
      add(layer, "image", { href: ground.image, ...box });
      const d = ground.contours.map((contour) => path(contour.map(project))).join("");
      add(layer, "path", {
        d,
        fill: "none",
        stroke: "#8a6d3b",
        "stroke-width": 0.5,
        opacity: 0.45,
      });
    }
    for (const { kind, outline } of areas) {
      const look = {
        fill: AREAS[kind],
        "fill-opacity": 0.28,
        stroke: AREAS[kind],
        "stroke-width": 0.7,
      };
      add(layer, "path", { d: `${path(outline.map(project))}z`, ...look });
    }
    if (objective) {
      const [cx, cy] = project([objective.x, objective.y]),
        r = Math.max(4, objective.radius * camera.scale);
      add(layer, "circle", {
        cx,
        cy,
        r,
        fill: "#fff",
        "fill-opacity": 0.25,
        stroke: INK,
        "stroke-width": 1.6,
      });
    }
  }

  draw(time, view, recent) {
    const entities = this.run.entities.map((entity, number) => {
      const known = knowledge(this.run, view, number, time);
      return { ...entity, ...known, number, spot: this.project(known.place) };
    });
    for (const [when, , victim] of this.run.kills)
      entities[victim].elements -= when <= entities[victim].asOf;
    const known = entities.filter((entity) => entity.known);
    const room = new Room(this.width, this.height);
    this.forces.replaceChildren();
    if (this.run.views.filter(({ side }) => side === view.side).length > 1)
      this.drawViewer(view, entities, room);
    this.drawMovement(known, time, view.side);
    this.drawShots(view, time, recent);
    if (view.side !== 1) this.drawOrders(entities);
    this.drawScale(room);
    this.drawUnits(known, time, room);
  }

  // Where a side has several pictures: whose this is, and a halo on each of those who share it.
  drawViewer({ name, members }, entities, room) {
    for (const [cx, cy] of members.map((number) => entities[number].spot))
      add(this.forces, "circle", { class: "viewer", cx, cy, r: 11, fill: HALO });
    const text = `As known to ${shortened(name, 200, 12, 700)}`,
      width = textWidth(text, 12, 700) + 12;
    room.claim([[width / 2, 12]], width, 24);
    add(this.forces, "rect", { width, height: 22, fill: HALO });
    write(this.forces, [6, 15], text, 12, { "font-weight": 700 });
  }

  drawMovement(entities, time, viewer) {
    const width = Math.min(1.3, 6 / Math.sqrt(entities.length));
    for (const entity of entities.filter((e) => viewer === TRUTH || e.side === viewer)) {
      const past = entity.track
        .filter((row) => row[0] <= time)
        .map((row) => this.project(row.slice(1)));
      const colour = LINES[entity.side],
        route = entity.route.map((point) => this.project(point));
      if (route.length > 1)
        line(this.forces, route, colour, width, { opacity: 0.3, "stroke-dasharray": "1 4" });
      if (past.length) line(this.forces, [...past, entity.spot], colour, width, { opacity: 0.4 });
    }
  }

  // Recent shots are bright. A shot that killed stays, faintly, to show who killed whom from where.
  // A view has those that its members fired or met, between the places that it then knew.
  drawShots(view, time, recent) {
    const members = new Set(view.members);
    const ends = (when, ...both) => both.map((number) => knowledge(this.run, view, number, when));
    const seen = ([when, shooter, target]) =>
      when <= time &&
      (members.has(shooter) || members.has(target)) &&
      ends(when, shooter, target).every((end) => end.known);
    const kills = this.run.kills
      .filter(seen)
      .slice(-MOST_SHOTS)
      .map((kill) => [...kill, true]);
    const shots = this.run.shots.filter((shot) => shot[0] > time - recent && seen(shot));
    for (const [when, shooter, target, killed] of [...shots.slice(-MOST_SHOTS), ...kills]) {
      const fresh = when > time - recent;
      const [from, to] = ends(when, shooter, target).map((end) => this.project(end.place));
      const colour = LINES[this.run.entities[shooter].side],
        look = { class: "shot", "stroke-dasharray": "5 2" };
      line(this.forces, [from, to], colour, fresh && killed ? 1.6 : 0.8, {
        ...look,
        opacity: fresh ? 0.85 : 0.16,
      });
      if (fresh && killed)
        add(this.forces, "circle", { cx: to[0], cy: to[1], r: 5, fill: "#ffd23f", stroke: colour });
    }
  }

  // Each order that was the decision, as an arrow from where it was given.
  drawOrders(entities) {
    const then = (number) => this.project(entities[number].track[0].slice(1));
    for (const order of this.run.orders) {
      const from = middle(order.entities.map(then));
      const to = order.to
        ? this.project(order.to)
        : order.target === null
          ? null
          : then(order.target);
      add(this.forces, "circle", {
        cx: from[0],
        cy: from[1],
        r: 5,
        fill: DECISION,
        stroke: "#fff",
      });
      if (to && Math.hypot(to[0] - from[0], to[1] - from[1]) > 25)
        arrow(this.forces, from, to, DECISION, 2.5, order.to ? {} : { "stroke-dasharray": "7 4" });
    }
  }

  drawScale(room) {
    const rough = 110 / this.camera.scale,
      power = 10 ** Math.floor(Math.log10(rough));
    const metres = power * [5, 2, 1].find((step) => step * power <= rough);
    const length = metres * this.camera.scale,
      y = this.height - 9;
    room.claim([[length / 2 + 25, y - 7]], length + 50, 30);
    line(
      this.forces,
      [
        [10, y - 4],
        [10, y],
        [10 + length, y],
        [10 + length, y - 4],
      ],
      INK,
      1.2,
    );
    write(this.forces, [14, y - 5], metres < 1000 ? `${metres} m` : `${metres / 1000} km`, 11);
    room.claim([[this.width - 16, 22]], 30, 44);
    arrow(this.forces, [this.width - 16, 26], [this.width - 16, 8], INK, 1.1);
    write(this.forces, [this.width - 16, 39], "N", 11, { "text-anchor": "middle" });
  }

  // Symbols stand clear of an objective that they would hide.
  drawObjective(labels, room) {
    const { x, y, radius } = this.run.objective,
      [cx, cy] = this.project([x, y]),
      r = radius * this.camera.scale;
    if (r < 45) room.claim([[cx, cy]], 1.6 * r, 1.6 * r);
    const spot = room.claim(
      [
        [cx, cy - r - 9],
        [cx, cy + r + 9],
      ],
      30,
      15,
    );
    if (spot)
      write(labels, [spot[0], spot[1] + 4], "OBJ", 11.5, {
        "font-weight": 700,
        "text-anchor": "middle",
      });
  }

  drawAreaNames(labels, room) {
    for (const { name, outline } of this.run.areas.slice(0, MOST_SYMBOLS)) {
      const text = shortened(name, 100, 11),
        centre = this.project(middle(outline));
      const spot = room.claim(around(centre).slice(0, 17), textWidth(text, 11) + 4, 15);
      const look = { fill: MUTED, "font-style": "italic", "text-anchor": "middle" };
      if (spot) write(labels, [spot[0], spot[1] + 4], text, 11, look);
    }
  }

  // Where each entity is: a dot, or a cross if it is destroyed.
  drawMarks(marks, entities) {
    const r = Math.min(2.6, 30 / Math.sqrt(entities.length));
    for (const {
      spot: [cx, cy],
      elements,
      side,
    } of entities) {
      if (elements)
        add(marks, "circle", { cx, cy, r, fill: LINES[side], stroke: "#fff", "stroke-width": 0.5 });
      else cross(marks, [cx, cy], r + 0.3, LINES[side], 1);
    }
  }

  drawUnits(known, time, room) {
    const entities = known.filter(
      ({ spot: [x, y] }) => x >= 0 && y >= 0 && x <= this.width && y <= this.height,
    );
    const [marks, symbols, labels] = [0, 1, 2].map(() => add(this.forces, "g"));
    const ordered = new Set(this.run.orders.flatMap((order) => order.entities));
    const isOrdered = (cluster) => cluster.some((entity) => ordered.has(entity.number));
    const rank = (cluster) => 2 * isOrdered(cluster) + cluster.some((entity) => entity.elements);
    const placed = [];
    this.drawMarks(marks, entities);
    if (this.run.objective) this.drawObjective(labels, room);
    for (const cluster of clusters(entities, isOrdered).sort((a, b) => rank(b) - rank(a))) {
      const living = cluster.filter((entity) => entity.elements),
        { side } = cluster[0];
      const shown = living.length ? living : cluster,
        centre = middle(shown.map((e) => e.spot));
      // A group's symbol stands aside, so that its members show.
      const spot = room.claim(around(centre).slice(cluster.length > 1 ? 9 : 0), 28, side ? 28 : 20);
      if (!spot) continue;
      line(marks, [centre, spot], INK, 0.7);
      const [[{ icon }]] = grouped(shown, (e) => e.icon).sort((a, b) => b.length - a.length);
      const undetected = !shown.some((entity) => entity.inSight);
      const drawn = symbol(symbols, spot, { side, icon, lost: !living.length, undetected });
      drawn.classList.add(side ? "enemy" : "own");
      add(
        drawn,
        "title",
        {},
        cluster
          .slice(0, 20)
          .map((e) => `${e.name} ${e.type}`)
          .join("\n"),
      );
      placed.push([
        spot,
        nameOf(cluster) + ageOf(shown, time, this.data.start),
        living.length ? LINES[side] : MUTED,
        isOrdered(cluster) ? 700 : 400,
      ]);
    }
    for (const label of placed) room.label(labels, ...label);
    this.drawAreaNames(labels, room);
  }
}
