// The secret opens this browser's kept work. The slot says which of it is this tab's.
const SECRET = "conjoint-lab-secret";
const SLOT = "conjoint-lab-slot";

function newSecret() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// A tab holds a lock on its slot for as long as it lives, also while the server cannot reach it.
function holdSlot(slot) {
  if (window.heldSlot === slot) return;
  window.releaseSlot?.();
  window.heldSlot = slot;
  sessionStorage.setItem(SLOT, slot);
  const released = new Promise((release) => (window.releaseSlot = release));
  navigator.locks?.request(slot, { mode: "shared" }, () => released);
}

async function otherTabsSlots() {
  const { held } = (await navigator.locks?.query()) ?? { held: [] };
  const slots = held.map((lock) => lock.name);
  if (slots.includes(window.heldSlot)) slots.splice(slots.indexOf(window.heldSlot), 1);
  return slots;
}

async function identity() {
  try {
    if (!localStorage.getItem(SECRET)) localStorage.setItem(SECRET, newSecret());
    const slot = sessionStorage.getItem(SLOT);
    return { secret: localStorage.getItem(SECRET), slot, others: await otherTabsSlots() };
  } catch {
    return {}; // storage is blocked, which the page will say
  }
}

export default function ({ data, setStateValue }) {
  guardTyping();
  window.onbeforeunload = data.warn ? (event) => event.preventDefault() : null;
  if (data.slot) holdSlot(data.slot);
  if (data.ask) identity().then((own) => setStateValue("identity", { tab: data.tab, ...own }));
}
