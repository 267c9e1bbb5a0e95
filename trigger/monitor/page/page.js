// Asks the trigger for its state, and fills the banner and the panels that both levels have.
import {showDetector, takeDetector} from './detector.js';
import {drawHistory} from './draw.js';
import {$, age, brief, count, element, percent, plural, rate, showTile, toned} from './words.js';

const pollMs = 500, patienceMs = 3000;
const staleS = 2; // counters older than this are not shown as live
const boardTones = {silent: 'bad', unsound: 'bad', gaps: 'warn', ok: 'good', unknown: 'dim'}; // the worst first
const boardsInOrder = 4; // more than these may not fit, so the worst come first

let state, heardAt;

function row(className, tone, ...children) {
  return Object.assign(toned(tone, element('div', ...children)), {className});
}

function showBanner(tone, text, note, more = '', stale = false) {
  toned(tone, $('#state')).textContent = text;
  $('#state-note').textContent = note;
  $('#state-more').textContent = more;
  document.body.classList.toggle('stale', stale);
  document.body.classList.toggle('alarmed', tone === 'bad' || tone === 'warn');
  document.title = `${text} · warptrig`;
  const fill = getComputedStyle($('#state')).backgroundColor;
  const icon = `data:image/svg+xml,${encodeURIComponent(
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-1 -1 2 2"><circle r="1" fill="${fill}"/></svg>`)}`;
  if ($('#icon').href !== icon)
    $('#icon').href = icon;
}

function showState({state: name, tone, alarms: [alarm, ...others], age_s, idle_s, spills, level, run, numbers}) {
  const burst = `burst ${numbers.burst} of run ${numbers.run}`;
  const [phase, note] = {
    waiting: ['Waiting', `no spill yet; next is ${burst}`],
    spill: ['In spill', burst],
    between_spills: ['Between spills', `${plural(spills, 'spill')}; the last ended ${age(idle_s)} ago; next is ${burst}`],
  }[name] ?? [name, `${plural(spills, 'spill')} so far`];
  if (age_s > staleS)
    showBanner('bad', 'Stale', `the counters were last read ${age(age_s)} ago`, '', true);
  else if (alarm)
    showBanner(tone, alarm.title, alarm.note, [...others.map(other => other.title), note].join(' · '));
  else
    showBanner(tone, phase, note);
  const stretched = run.speed < 1 ? ` · speed ${run.speed}: times are stretched` : '';
  $('h1 small').textContent = level.toUpperCase();
  $('#run').textContent = `${run.finder} on ${run.device}${stretched}\n${run.input} · ${run.geometry || 'built-in geometry'}`;
}

function showEvents({state: name, tone, judged_hz, events, last_minute, history}) {
  const isStuck = name === 'spill' && !judged_hz;
  showTile('events', tone === 'bad' || (tone === 'good' && judged_hz) ? tone : tone === 'warn' && isStuck ? 'warn' : '', rate(judged_hz),
    `${count(events.judged)} in the run`);
  const lost = last_minute.unjudged + last_minute.shed;
  showTile('losses', last_minute.lost_anything ? (tone === 'bad' ? 'bad' : 'warn') : events.judged ? 'good' : 'dim',
    lost ? `${brief(lost)} event${lost > 1 ? 's' : ''}` : last_minute.lost_anything ? 'Some data' : 'Nothing',
    `run: ${brief(events.unjudged)} unjudged, ${brief(events.shed)} shed`);
  drawHistory($('#history canvas'), history);
}

function showLinks({links, packets_hz}) {
  const down = links.filter(link => !link.is_up), outages = links.reduce((sum, link) => sum + link.outages, 0);
  const packets = `${brief(packets_hz)} packets/s`;
  if (down.length)
    showTile('link', 'bad', 'Down', down.map(link => link.name).join(', '));
  else if (links.length)
    showTile('link', outages ? 'warn' : 'good', 'Up', outages ? `${packets}; ${plural(outages, 'outage')}` : packets);
  else
    showTile('link', '', 'Virtual', packets);
}

function showBars(panel, bars) {
  $(`${panel} .rows`).replaceChildren(...bars.map(({bit, name, rate_hz, share, is_loss}) => {
    const bar = element('i');
    bar.style.setProperty('--share', `${100 * share}%`);
    return row('bit', is_loss ? 'bad' : 'calm', element('small', bit ? `bit ${bit}` : ''), element('b', name),
      element('span', rate(rate_hz)), element('small', percent(share)), bar);
  }));
}

// The offset of a silent board is an old one.
function boardRow({name, state: health, offset_ns, dead, hot, lacking}) {
  const tone = boardTones[health], offset = Math.round(100 * offset_ns) / 100;
  const timing = offset_ns === null || health === 'silent' ? '–' : `${offset < 0 ? '−' : '+'}${Math.abs(offset).toFixed(2)}`;
  return toned(tone, element('tr', ...[`${name}: ${health}`, timing, count(dead), count(hot), brief(lacking)]
    .map(text => element('td', text))));
}

function senderCard({name, state: health, lacking}) {
  return row('sender', boardTones[health], element('b', name),
    element('small', lacking ? `${health} · ${brief(lacking)}` : health));
}

function showBoards({boards, level, state: name}) {
  const rank = board => Object.keys(boardTones).indexOf(board.state);
  const worstFirst = [...boards].sort((a, b) => rank(a) - rank(b)), worst = worstFirst[0].state;
  const names = worstFirst.filter(board => board.state === worst).map(board => board.name);
  const which = names.length === boards.length ? `all ${boards.length} boards`
    : `board${names.length > 1 ? 's' : ''} ${names.slice(0, 3).join(', ')}${names.length > 3 ? ' and more' : ''}`;
  showTile('boards', boardTones[worst],
    {unknown: '–', ok: 'All ok', gaps: 'Gaps'}[worst] ?? `${names.length} of ${boards.length} ${worst}`, which);

  $('#boards h2 small').textContent = name === 'between_spills' ? 'as of the last spill' : '';
  if (level === 'l0')
    $('#boards tbody').replaceChildren(...(boards.length > boardsInOrder ? worstFirst : boards).map(boardRow));
  else
    $('#senders .rows').replaceChildren(...worstFirst.map(senderCard));
}

function showLosses({losses, events}) {
  const urgency = loss => loss.harmless ? 0 : loss.last_minute ? 2 : 1;
  const rows = [...losses].sort((a, b) => urgency(b) - urgency(a)).map(loss =>
    row('loss', ['dim', 'warn', 'bad'][urgency(loss)], element('b', brief(loss.count)), element('span', loss.what)));
  $('#losses .rows').replaceChildren(...rows.length ? rows : [row('none', events.judged ? 'good' : 'dim', 'None')]);
}

function showLevel1({fates, books}) {
  const accepted = fates.find(fate => fate.name === 'accepted');
  showTile('accepted', '', rate(accepted.rate_hz), `${count(books.events.accepted)} in the run`);
  if (books.events_unstored)
    showTile('stored', 'bad', 'Failed', `${plural(books.events_unstored, 'event')} not written`);
  else
    showTile('stored', books.events_stored ? '' : 'dim', brief(books.events_stored), 'events, in the run');
  showBars('#fates', fates.filter(fate => !fate.is_loss || books.events[fate.name])
    .map(fate => ({...fate, name: fate.name.replace('_', ' ')})));
}

function show() {
  document.body.dataset.level = state.level;
  [showState, showLinks, showBoards, showLosses].forEach(panel => panel(state));
  showBars('#bits', state.bits.map((bar, i) => ({...bar, is_loss: bar.bit && i === state.bits.length - 1})));
  (state.level === 'l0' ? showDetector : showLevel1)(state);
  showEvents(state);
}

async function ask(path) {
  const response = await fetch(path, {signal: AbortSignal.timeout(patienceMs)});
  return response.json();
}

async function hear() {
  const next = await ask('state.json');
  if (next.level === 'l0' && (next.run.started_ms !== state?.run.started_ms || next.detector !== state.detector))
    takeDetector(await ask('detector.json'));
  state = next;
  heardAt = new Date();
}

function showSilence() {
  showBanner('bad', 'No connection', !heardAt ? 'the trigger does not answer'
    : `the trigger was last heard at ${heardAt.toLocaleTimeString('en-GB')}, ${age((new Date() - heardAt) / 1000)} ago`, '', true);
}

// Whatever goes wrong, old figures must not go on looking live.
async function poll() {
  try {
    await hear().then(show, showSilence);
  } catch (error) {
    showBanner('bad', 'Page error', String(error), '', true);
  }
  setTimeout(poll, pollMs);
}

poll();
