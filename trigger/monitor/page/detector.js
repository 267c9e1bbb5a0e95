// The panels that only L0 has: the event, the hit map with its channels, the spectra and the latency.
import {drawEvent, drawLatency, drawMap, drawSpectrum, ringColour} from './draw.js';
import {$, age, brief, count, duration, element, plural, rate, showTile} from './words.js';

const eventMs = 1400, fingerPx = 20;
const pi0Mass2Gev2 = 0.1349768 ** 2;

let detector, state, event, eventAt, held, spots = [], pointedTube, chosenTube, listed;

const oldness = s => s > 3 ? ` · ${age(s)} old` : '';
const boardOf = channel => Math.floor(channel / detector.board_channels);

function hold(wanted) {
  $('#hold').setAttribute('aria-pressed', held = wanted);
}

// Nothing that was held or chosen belongs to the new one.
export function takeDetector(next) {
  detector = next;
  state = event = pointedTube = chosenTube = listed = undefined;
  hold(false);
}

function showLatency({latency_us: latency, run}) {
  const over = latency.over_budget ? `; ${brief(latency.over_budget)} over` : '';
  if (latency.frames)
    showTile('latency', over ? 'bad' : latency.max >= run.deadline_us ? 'warn' : 'good', duration(latency.p99_9),
      `max ${duration(latency.max)} of ${duration(latency.budget)}${over}`);
  else
    showTile('latency', 'dim', '–', `budget ${duration(latency.budget)}`);
  drawLatency($('#latency canvas'), latency, run.deadline_us);
}

function showEvent() {
  if (!event || (!held && performance.now() - eventAt > eventMs))
    [event, eventAt] = [state.event, performance.now()];
  $('#event small').textContent = !event ? 'none yet' : `${plural(event.hits.length, 'hit')} · ` +
    `${event.lines.join(', ') || 'no bit'}${oldness(event.age_s + (performance.now() - eventAt) / 1000)}`;
  $('#rings').replaceChildren(...(event?.rings ?? []).map((ring, i) => {
    const particle = ring.electron ? 'electron-like' : `${ring.momentum_gev.toFixed(1)} GeV as a pion`;
    const item = element('li', `radius ${ring.radius_mm.toFixed(1)} mm · ${ring.hits} hits · ${particle}`);
    item.style.setProperty('--ring', ringColour(i));
    return item;
  }));
  drawEvent($('#event canvas'), detector, event);
}

function showChannels({sample: {dead, hot, sound}}) {
  const bad = dead.length + hot.length, unsure = detector.tubes.filter(tube => !tube.masked).length - sound - bad;
  showTile('channels', bad ? 'warn' : sound ? 'good' : 'dim',
    bad || sound ? `${brief(dead.length)} dead, ${brief(hot.length)} hot` : '–',
    `${count(sound)} sound${unsure ? `; ${count(unsure)} too dim to tell` : ''}`);

  // Made again only when it changes, or nobody could select and copy from it.
  const key = JSON.stringify([dead, hot]);
  if (key === listed)
    return;
  listed = key;
  const boards = [...new Set([...dead, ...hot].map(boardOf))].sort((a, b) => a - b);
  $('#bad-channels').replaceChildren(...boards.map(board => element('li', element('b', `Board ${board}: `),
    Object.entries({dead, hot}).map(([name, channels]) => [name, channels.filter(channel => boardOf(channel) === board)])
      .filter(([, channels]) => channels.length).map(([name, channels]) => `${name} ${channels.join(', ')}`).join('; '))));
}

function showMapNote() {
  const {hits, dead, hot} = state.sample, tube = pointedTube ?? chosenTube, channel = tube?.channel;
  const health = tube?.masked ? ', masked' : dead.includes(channel) ? ', dead' : hot.includes(channel) ? ', hot' : '';
  $('#map-note').textContent = tube
    ? `Channel ${channel}, board ${boardOf(channel)}: ${plural(hits[channel], 'hit')}${health}`
    : 'Red is hot, white dead. Point at a tube, or tap it.';
}

function showMap() {
  $('#map small').textContent = `the last ${plural(state.sample.events, 'sampled event')}${oldness(state.event?.age_s)}`;
  showMapNote();
  spots = drawMap($('#map canvas'), detector, state.sample, chosenTube?.channel);
}

function showSpectrum(panel, spectrum, words, mark) {
  const inside = spectrum.bins.reduce((a, b) => a + b, 0);
  $(`${panel} small`).textContent = `${words(brief(inside))}${spectrum.outside ? `, ${brief(spectrum.outside)} outside` : ''}`;
  drawSpectrum($(`${panel} canvas`), spectrum, [mark]);
}

export function showDetector(next) {
  state = next;
  [showLatency, showEvent, showChannels, showMap].forEach(panel => panel(state));
  showSpectrum('#radius', state.sample.radius_mm, n => `mm · ${rate(state.rings_hz)} · ${n} sampled`,
    {at: state.electron_radius_mm, label: 'electrons from'});
  showSpectrum('#mass', state.sample.missing_mass2_gev2, n => `GeV² · ${n} as π⁺`, {at: pi0Mass2Gev2, label: 'π⁰'});
}

// The nearest, since on a phone a tube is far smaller than a finger.
function tubeAt({offsetX, offsetY}) {
  const away = spot => spot ? Math.hypot(spot.at[0] - offsetX, spot.at[1] - offsetY) - spot.radius : fingerPx;
  return spots.reduce((best, spot) => away(spot) < away(best) ? spot : best, undefined)?.tube;
}

$('#hold').onclick = () => hold(!held);
$('#list').onclick = () => $('#list').setAttribute('aria-pressed', $('#map').classList.toggle('listing'));
$('#map canvas').onpointermove = $('#map canvas').onpointerleave = move => {
  pointedTube = move.type === 'pointermove' && move.pointerType === 'mouse' ? tubeAt(move) : undefined;
  if (state)
    showMapNote();
};
$('#map canvas').onclick = click => {
  chosenTube = tubeAt(click) === chosenTube ? undefined : tubeAt(click);
  if (state)
    showMap();
};
