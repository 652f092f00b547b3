// The secret opens this browser's kept work. The slot says which of it is this tab's.
const SECRET = "conjoint-lab-secret";
const SLOT = "conjoint-lab-slot";

function newSecret() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function identity() {
  try {
    if (!localStorage.getItem(SECRET)) localStorage.setItem(SECRET, newSecret());
    return { secret: localStorage.getItem(SECRET), slot: sessionStorage.getItem(SLOT) };
  } catch {
    return {}; // storage is blocked, which the page will say
  }
}

export default function ({ data, setStateValue }) {
  guardTyping();
  window.onbeforeunload = data.warn ? (event) => event.preventDefault() : null;
  if (data.slot) sessionStorage.setItem(SLOT, data.slot);
  if (data.ask) setStateValue("identity", { tab: data.tab, ...identity() });
}
