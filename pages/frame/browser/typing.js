// As in a spreadsheet, a click elsewhere first enters what was typed. Streamlit sends a cell late,
// and drops it if the click changes the page. So the click is held back until the page has taken
// the text, and is then repeated.

const CLICKABLE = "button, a, summary";
const SENDING_MS = 250; // a table waits 150 ms before it sends an edit
const LONGEST_WAIT_MS = 1500;

const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const isBusy = () => document.querySelector(".stApp").dataset.testScriptState !== "notRunning";

function guardTyping() {
  if (window.isTypingGuarded) return;
  window.isTypingGuarded = true;
  let typedIn = null; // the field with text that may not have been sent
  let sentBy = 0; // when the last edit will have left
  let held = null; // the element whose click is held back

  function noteTyping({ target }) {
    if (target.matches?.("[data-testid=stNumberInputField], .stTextInput input")) typedIn = target;
  }

  function noteTableEdit({ target }) {
    if (target.closest?.(".stDataFrame, .gdg-clip-region")) sentBy = Date.now() + SENDING_MS;
  }

  function enterText(event) {
    const cell = document.querySelector(".gdg-clip-region :is(input, textarea)");
    const field = cell ?? (typedIn === document.activeElement ? typedIn : null);
    const clicked = event.target.closest?.(CLICKABLE);
    held = null;
    if (!clicked || clicked.closest(".stDataFrame, .stNumberInput, .gdg-clip-region")) return;
    if (field) {
      const enter = { key: "Enter", code: "Enter", keyCode: 13, bubbles: true };
      if (cell) cell.dispatchEvent(new KeyboardEvent("keydown", enter));
      else field.blur();
      typedIn = null;
      sentBy = Date.now() + SENDING_MS;
    }
    if (Date.now() < sentBy) held = clicked;
  }

  async function holdClick(event) {
    if (!held || !event.isTrusted) return;
    const clicked = held;
    const text = clicked.innerText;
    held = null;
    event.preventDefault();
    event.stopImmediatePropagation();
    await pause(sentBy - Date.now());
    for (const end = Date.now() + LONGEST_WAIT_MS; isBusy() && Date.now() < end; ) await pause(20);
    const alike = [...document.querySelectorAll(CLICKABLE)].find((x) => x.innerText === text);
    (clicked.isConnected ? clicked : alike)?.click();
  }

  window.addEventListener("input", noteTyping, true);
  window.addEventListener("keydown", noteTableEdit, true);
  window.addEventListener("pointerdown", enterText, true);
  window.addEventListener("click", holdClick, true);
}
