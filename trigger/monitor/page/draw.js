// Everything that is drawn on a canvas.
import {brief, digits, duration, rate} from './words.js';

const style = getComputedStyle(document.documentElement);
const colour = Object.fromEntries(
  ['panel', 'line', 'text', 'dim', 'data', 'warn', 'bad'].map(name => [name, style.getPropertyValue(`--${name}`)]));
const ringColours = ['#4cb8ff', '#3ddc84', '#ff7ad9', '#b79cff', '#5eead4', '#ff9466', '#ffffff'];
export const ringColour = i => ringColours[i % ringColours.length];
const deadColour = '#ffffff';

// Clears the canvas, and gives it as many pixels as it takes on the screen.
function begin(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas;
  const em = parseFloat(style.fontSize);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `${0.9 * em}px ${style.fontFamily}`;
  pen.textBaseline = 'middle';
  return {pen, width, height, em};
}

function write(pen, text, x, y, align, fill = colour.dim) {
  pen.textAlign = align;
  pen.strokeStyle = colour.panel; // keeps it legible over a bar
  pen.lineWidth = 3;
  pen.lineJoin = 'round';
  pen.strokeText(text, x, y);
  pen.fillStyle = fill;
  pen.fillText(text, x, y);
}

function line(pen, stroke, width, ...points) {
  pen.beginPath();
  points.forEach(point => pen.lineTo(...point));
  pen.strokeStyle = stroke;
  pen.lineWidth = width;
  pen.stroke();
}

function circle(pen, [x, y], radius, {fill, stroke, width}) {
  pen.beginPath();
  pen.arc(x, y, Math.max(radius, 0.5), 0, 2 * Math.PI);
  if (fill) {
    pen.fillStyle = fill;
    pen.fill();
  } else {
    pen.strokeStyle = stroke;
    pen.lineWidth = width;
    pen.stroke();
  }
}

const largest = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);

// 1, 2 or 5 times a power of ten, and at least `value`.
function round125(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 5, 10].find(factor => factor * unit >= value * 0.999);
}

function extent(tubes, pitch) {
  const xs = tubes.map(tube => tube.x), ys = tubes.map(tube => tube.y);
  const [left, right, bottom, top] = [least(xs), largest(xs), least(ys), largest(ys)];
  return {x: (left + right) / 2, y: (bottom + top) / 2, width: right - left + 2 * pitch, height: top - bottom + 2 * pitch};
}

const placer = (box, scale, x, y) => at => [x + (at.x - box.x) * scale, y - (at.y - box.y) * scale];

// The disks lie on top of each other, as the finder sees them.
export function drawEvent(canvas, detector, event) {
  const {pen, width, height, em} = begin(canvas);
  const box = extent(detector.tubes, detector.pitch_mm);
  const scale = Math.min(width / box.width, height / box.height), radius = detector.pitch_mm * scale / 2;
  const place = placer(box, scale, width / 2, height / 2);
  for (const tube of detector.tubes)
    circle(pen, place(tube), 0.8 * radius, {fill: '#6b86ad22'});

  const bar = round125(box.width / 12);
  line(pen, colour.dim, 2, [0, height - 2], [bar * scale, height - 2]);
  write(pen, `${bar} mm`, 0, height - em, 'left');
  if (!event)
    return;
  event.rings.forEach((ring, i) => {
    const [x, y] = place(ring);
    circle(pen, [x, y], ring.radius_mm * scale, {stroke: ringColour(i), width: em / 6});
    line(pen, ringColour(i), 2, [x - em / 3, y], [x + em / 3, y]);
    line(pen, ringColour(i), 2, [x, y - em / 3], [x, y + em / 3]);
  });
  const hits = new Set(event.hits);
  for (const tube of detector.tubes.filter(tube => hits.has(tube.channel)))
    circle(pen, place(tube), Math.max(radius, em / 4), {fill: tube.masked ? colour.dim : colour.warn});
}

// From dark blue to pale green, which leaves red and white to mark channels.
const heat = share => `hsl(${235 - 130 * share} ${45 + 25 * share}% ${17 + 50 * share}%)`;

function drawKey(pen, x, height, em, top) {
  for (let y = em; y < height - em; y++) {
    pen.fillStyle = heat(1 - (y - em) / (height - 2 * em));
    pen.fillRect(x, y, em / 2, 2);
  }
  write(pen, brief(top), x + 0.8 * em, em, 'left');
  write(pen, '0', x + 0.8 * em, height - em, 'left');
}

// The disks lie side by side. Returns where each tube went.
export function drawMap(canvas, detector, sample, chosenChannel) {
  const {pen, width, height, em} = begin(canvas);
  const disks = [...new Set(detector.tubes.map(tube => tube.disk))].sort((a, b) => a - b)
    .map(disk => detector.tubes.filter(tube => tube.disk === disk));
  const boxes = disks.map(tubes => extent(tubes, detector.pitch_mm));
  const room = width - 4.2 * em;
  const widest = largest(boxes.map(box => box.width)), tallest = largest(boxes.map(box => box.height));
  const {columns, rows, scale} = disks.map((_, i) => {
    const columns = i + 1, rows = Math.ceil(disks.length / columns);
    return {columns, rows, scale: Math.min(room / columns / widest, height / rows / tallest)};
  }).reduce((best, layout) => layout.scale > best.scale ? layout : best);

  const hot = new Set(sample.hot), dead = new Set(sample.dead), radius = detector.pitch_mm * scale / 2;
  const top = Math.max(1, largest(
    detector.tubes.filter(tube => !tube.masked && !hot.has(tube.channel)).map(tube => sample.hits[tube.channel])));
  const spots = disks.flatMap((tubes, i) => {
    const x = (i % columns + 0.5) * room / columns, y = (Math.floor(i / columns) + 0.5) * height / rows;
    const place = placer(boxes[i], scale, x, y);
    if (disks.length > 1)
      write(pen, `disk ${tubes[0].disk}`, x - room / columns / 2, y - height / rows / 2 + em / 2, 'left');
    return tubes.map(tube => ({tube, at: place(tube), radius}));
  });
  for (const {tube, at} of spots)
    circle(pen, at, radius, tube.masked ? {stroke: colour.dim, width: 1}
      : {fill: hot.has(tube.channel) ? colour.bad : heat(sample.hits[tube.channel] / top)});
  for (const {tube, at} of spots.filter(({tube}) => hot.has(tube.channel) || dead.has(tube.channel)))
    circle(pen, at, Math.max(1.7 * radius, em / 3), {stroke: hot.has(tube.channel) ? colour.bad : deadColour, width: 2});
  for (const {at} of spots.filter(({tube}) => tube.channel === chosenChannel))
    circle(pen, at, Math.max(2.6 * radius, 0.6 * em), {stroke: colour.warn, width: 2});
  drawKey(pen, room + em / 2, height, em, top);
  return spots;
}

function linearAxis(low, high, steps, label) {
  const step = round125((high - low) / steps), ticks = [];
  for (let i = Math.ceil(low / step - 1e-6); i * step <= high + step * 1e-6; i++)
    ticks.push(i * step);
  return {share: value => (value - low) / (high - low), ticks, label};
}

function logAxis(low, high, steps, label) {
  const [from, to] = [Math.log10(low), Math.log10(high)], ticks = [];
  for (let power = Math.ceil(from); power <= to; power += Math.ceil((to - from) / steps))
    ticks.push(10 ** power);
  return {share: value => (Math.log10(value) - from) / (to - from), ticks, label};
}

// A bar is {from, to, value, fill}, and a mark {at, label, stroke}.
function drawBars(canvas, xAxis, yAxis, bars, marks = []) {
  const {pen, width, height, em} = begin(canvas);
  const left = largest(yAxis.ticks.map(tick => pen.measureText(yAxis.label(tick)).width)) + em / 2;
  const right = width - 1.6 * em, top = 0.6 * em, bottom = height - 1.3 * em;
  const clamp = share => Math.min(Math.max(share, 0), 1);
  const x = value => Math.round(left + clamp(xAxis.share(value)) * (right - left));
  const y = value => Math.round(bottom - clamp(yAxis.share(value)) * (bottom - top));
  for (const tick of yAxis.ticks) {
    line(pen, colour.line, 1, [left, y(tick) + 0.5], [right, y(tick) + 0.5]);
    write(pen, yAxis.label(tick), left - em / 2, y(tick), 'right');
  }
  line(pen, colour.line, 1, [left, bottom + 0.5], [right, bottom + 0.5]);
  for (const tick of xAxis.ticks) {
    line(pen, colour.dim, 1, [x(tick), bottom], [x(tick), bottom + em / 4]);
    write(pen, xAxis.label(tick), x(tick), bottom + 0.85 * em, 'center');
  }
  for (const bar of bars.filter(bar => bar.value)) {
    pen.fillStyle = bar.fill ?? colour.data;
    pen.fillRect(x(bar.from), bottom, Math.max(x(bar.to) - x(bar.from), 1), Math.min(y(bar.value) - bottom, -1));
  }
  marks.filter(mark => clamp(xAxis.share(mark.at)) === xAxis.share(mark.at)).forEach((mark, i) => {
    const stroke = mark.stroke ?? colour.text, from = top + 1.3 * i * em; // below the labels of those before
    pen.setLineDash([4, 4]);
    line(pen, stroke, 1.5, [x(mark.at), from], [x(mark.at), bottom]);
    pen.setLineDash([]);
    const fitsLeft = x(mark.at) - pen.measureText(mark.label).width - em / 2 > left;
    write(pen, mark.label, x(mark.at) + (fitsLeft ? -em : em) / 3, from + em / 2, fitsLeft ? 'right' : 'left', stroke);
  });
}

export function drawSpectrum(canvas, {low, high, bins}, marks) {
  const step = (high - low) / bins.length;
  drawBars(canvas, linearAxis(low, high, 6, digits), linearAxis(0, 1.2 * Math.max(4, ...bins), 4, brief),
    bins.map((value, i) => ({from: low + i * step, to: low + (i + 1) * step, value})), marks);
}

export function drawLatency(canvas, {bars, budget}, deadline) {
  const low = Math.min(budget / 200, bars[0]?.[0] ?? Infinity), high = 1.5 * Math.max(budget, bars.at(-1)?.[1] ?? 0);
  drawBars(canvas, logAxis(low, high, 4, duration), logAxis(0.5, 5 * Math.max(2, ...bars.map(bar => bar[2])), 4, brief),
    bars.map(([from, to, value]) => ({from, to, value, fill: from >= budget ? colour.bad : colour.data})),
    [{at: budget, label: 'budget', stroke: colour.bad}, {at: deadline, label: 'deadline', stroke: colour.warn}]);
}

export function drawHistory(canvas, points) {
  const bars = (column, fill) => points.slice(1).map(
    (point, i) => ({from: -points[i][0], to: -point[0], value: point[column], fill}));
  drawBars(canvas, linearAxis(-60, 0, 6, seconds => seconds ? `${seconds} s` : 'now'),
    linearAxis(0, 1.1 * Math.max(10, ...points.map(point => point[1])), 3, hz => rate(hz, digits)),
    [...bars(1, colour.data), ...bars(2, colour.bad)]);
}
