// Asks the trigger for its state, and fills the page. Text only ever goes in through textContent.
import {brief, count, drawEvent, drawHistory, drawLatency, drawMap, drawSpectrum, duration, rate, ringColours}
  from './draw.js';

const pollMs = 500, patienceMs = 3000, eventMs = 1400;
const staleS = 2;             // counters older than this are not shown as live
const boardsWithDetail = 4, boardsWithNames = 8, lossesInFull = 3, lossesInOneColumn = 7;
const pi0Mass2Gev2 = 0.1349768 ** 2;

let detector, state, heardAt, event, eventAt = -Infinity, spots = [], pointer, held = false;

const $ = selector => document.querySelector(selector);
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
const age = s => s < 120 ? `${Math.floor(s)} s` : s < 7200 ? `${Math.floor(s / 60)} min` : `${Math.floor(s / 3600)} h`;
const oldness = s => s > 3 ? ` · ${age(s)} old` : '';
const sum = values => values.reduce((a, b) => a + b, 0);

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

function row(className, tone, ...children) {
  const made = document.createElement('div');
  made.className = className;
  made.dataset.tone = tone;
  made.append(...children);
  return made;
}

function showBanner(tone, text, note, stale = false) {
  $('#state').dataset.tone = tone;
  $('#state').textContent = text;
  $('#state-note').textContent = note;
  document.body.classList.toggle('stale', stale);
  document.title = `${text} · warptrig`;
}

function showState({state: name, age_s, idle_s, spills, fault, run}) {
  const spill = `spill ${count(spills + 1)} of this run`;
  if (age_s > staleS)
    showBanner('bad', 'Stale', `the counters were last read ${age(age_s)} ago`, true);
  else
    showBanner(...{
      waiting: ['calm', 'Waiting', 'no spill yet'],
      spill: ['good', 'In spill', spill],
      between_spills: ['calm', 'Between spills', `${plural(spills, 'spill')}; the last ended ${age(idle_s)} ago`],
      choked: ['bad', 'Choked', `${spill}: frames are being shed`],
      fault: ['bad', 'Fault', fault],
    }[name]);
  const stretched = run.speed < 1 ? ` · speed ${run.speed}: all times are stretched` : '';
  $('#run').textContent =
    `${run.finder} on ${run.device}${stretched}\n${run.input} · ${run.geometry || 'built-in geometry'}`;
}

function showTile(name, tone, value, note) {
  const tile = $(`#tile-${name}`);
  tile.dataset.tone = tone;
  tile.querySelector('strong').textContent = value;
  tile.querySelector('p').textContent = note;
}

function showTiles({books, last_minute, events_hz, rings_hz, latency_us: latency, sample, run}) {
  showTile('events', '', rate(events_hz), `${count(books.events_in)} in the run`);
  showTile('rings', '', rate(rings_hz), `${count(books.rings)} in the run`);

  const over = latency.over_budget ? `; ${plural(latency.over_budget, 'frame')} over` : '';
  if (latency.frames)
    showTile('latency', over ? 'bad' : latency.max >= run.deadline_us ? 'warn' : 'good', duration(latency.p99_9),
      `max ${duration(latency.max)}; budget ${duration(latency.budget)}${over}`);
  else
    showTile('latency', 'dim', '–', `budget ${duration(latency.budget)}`);

  const lost = last_minute.events_unjudged + last_minute.events_shed;
  showTile('losses', last_minute.lost_anything ? 'bad' : books.frames_answered ? 'good' : 'dim',
    lost ? `${brief(lost)} event${lost > 1 ? 's' : ''}` : last_minute.lost_anything ? 'Some data' : 'Nothing',
    `in the run: ${brief(books.events_unjudged)} unjudged, ${brief(books.events_shed)} shed`);

  const [dead, hot] = [sample.dead.length, sample.hot.length];
  const unsure = detector.tubes.filter(tube => !tube.masked).length - sample.sound - dead - hot;
  showTile('channels', dead || hot ? 'warn' : sample.sound ? 'good' : 'dim',
    dead || hot || sample.sound ? `${dead} dead, ${hot} hot` : '–',
    `${count(sample.sound)} sound${unsure ? `; too few hits on ${count(unsure)}` : ''}`);
}

function showEvent() {
  drawEvent($('#event canvas'), detector, event);
  $('#event small').textContent = !event ? 'none yet' : `${plural(event.hits.length, 'hit')} · ` +
    `${event.lines.join(', ') || 'no bit'}${oldness(event.age_s + (performance.now() - eventAt) / 1000)}`;
  $('#rings').replaceChildren(...(event?.rings ?? []).map((ring, i) => {
    const particle = ring.electron ? 'electron-like' : `${ring.momentum_gev.toFixed(1)} GeV as a pion`;
    const item = element('li', `radius ${ring.radius_mm.toFixed(1)} mm · ${ring.hits} hits · ${particle}`);
    item.style.setProperty('--ring', ringColours[i]);
    return item;
  }));
}

function showMapNote() {
  const {hits, dead, hot} = state.sample;
  const list = (name, channels) => channels.length &&
    `${name}: ${channels.slice(0, 5).join(', ')}${channels.length > 5 ? ` and ${count(channels.length - 5)} more` : ''}`;
  const tube = pointer &&
    spots.find(({at, radius}) => Math.hypot(at[0] - pointer.x, at[1] - pointer.y) <= 1.15 * radius)?.tube;
  $('#map-note').textContent = tube
    ? `Channel ${tube.channel}, board ${Math.floor(tube.channel / detector.board_channels)}: ` +
      `${plural(hits[tube.channel], 'hit')}${tube.masked ? ', masked' : ''}`
    : [list('Hot (red)', hot), list('Dead (white)', dead)].filter(Boolean).join(' · ') || 'Point at a tube for its channel';
}

function showBits({bits}) {
  $('#bits .rows').replaceChildren(...bits.map(({bit, name, rate_hz, share}, i) => {
    const bar = element('i', '');
    bar.style.setProperty('--share', `${100 * share}%`);
    return row('bit', i === bits.length - 1 ? 'bad' : 'calm', element('small', `bit ${bit}`), element('b', name),
      element('span', rate(rate_hz)), element('small', `${(100 * share).toFixed(1)}%`), bar);
  }));
}

function showBoards({boards, state: name}) {
  const tones = {unknown: 'dim', ok: 'good', gaps: 'warn', silent: 'bad'}, many = boards.length > boardsWithNames;
  $('#boards small').textContent = name === 'between_spills' ? 'as at the end of the last spill' : '';
  $('#boards .rows').classList.toggle('many', many);
  $('#boards .rows').replaceChildren(...boards.map(board => {
    const detail = board.frames_lacking ? `${brief(board.frames_lacking)} frames lacked it`
      : `${board.dead} dead, ${board.hot} hot`;
    const made = row('board', tones[board.state], element('b', many ? board.board : `${board.board}: ${board.state}`),
      element('p', boards.length > boardsWithDetail ? '' : detail));
    made.title = `Board ${board.board}: ${board.state}; ${detail}`;
    return made;
  }));
}

function showLosses({losses, books}) {
  const urgency = loss => loss.harmless ? 0 : loss.last_minute ? 2 : 1;
  const rows = [...losses].sort((a, b) => urgency(b) - urgency(a)).map(loss => {
    const words = losses.length > lossesInFull ? `${loss.unit}: ${loss.reason.replaceAll('_', ' ')}` : loss.what;
    const made = row('loss', ['dim', 'warn', 'bad'][urgency(loss)], element('b', brief(loss.count)), element('span', words));
    made.title = `${count(loss.count)} ${loss.what}`;
    return made;
  });
  $('#losses .rows').classList.toggle('many', losses.length > lossesInOneColumn);
  $('#losses .rows').replaceChildren(...rows.length ? rows : [row('none', books.frames_answered ? 'good' : 'dim', 'None')]);
}

function showSpectrum(panel, spectrum, unit, noun, mark) {
  drawSpectrum($(`${panel} canvas`), spectrum, [mark]);
  $(`${panel} small`).textContent =
    `${unit} · ${brief(sum(spectrum.bins))} ${noun}${spectrum.outside ? ` · ${brief(spectrum.outside)} outside` : ''}`;
}

function show() {
  const {sample} = state;
  [showState, showTiles, showBits, showBoards, showLosses].forEach(panel => panel(state));
  showEvent();
  spots = drawMap($('#map canvas'), detector, sample);
  $('#map small').textContent = `the last ${plural(sample.events, 'sampled event')}${oldness(state.event?.age_s)}`;
  showMapNote();
  showSpectrum('#radius', sample.radius_mm, 'mm', 'rings', {at: state.electron_radius_mm, label: 'electrons from'});
  showSpectrum('#mass', sample.missing_mass2_gev2, 'GeV²', 'as π⁺', {at: pi0Mass2Gev2, label: 'π⁰'});
  drawLatency($('#latency canvas'), state.latency_us, state.run.deadline_us);
  drawHistory($('#history canvas'), state.history);
}

async function ask(path) {
  const response = await fetch(path, {signal: AbortSignal.timeout(patienceMs)});
  return response.json();
}

async function hear() {
  const next = await ask('state.json');
  if (next.run.started_ms !== state?.run.started_ms) { // another run may have another geometry
    detector = await ask('detector.json');
    event = null;
  }
  state = next;
  heardAt = new Date();
  if (!event || (!held && performance.now() - eventAt > eventMs))
    [event, eventAt] = [state.event, performance.now()];
}

function showSilence() {
  showBanner('bad', 'No connection', !heardAt ? 'the trigger does not answer'
    : `the trigger was last heard at ${heardAt.toLocaleTimeString('en-GB')}, ${age((new Date() - heardAt) / 1000)} ago`, true);
}

// Whatever goes wrong, old figures must not go on looking live.
async function poll() {
  try {
    await hear().then(show, showSilence);
  } catch (error) {
    showBanner('bad', 'Page error', String(error), true);
  }
  setTimeout(poll, pollMs);
}

$('#hold').onclick = click => click.target.setAttribute('aria-pressed', held = !held);
$('#map canvas').onpointermove = $('#map canvas').onpointerleave = move => {
  pointer = move.type === 'pointermove' && {x: move.offsetX, y: move.offsetY};
  if (state)
    showMapNote();
};
poll();
