// Each value that is sent restarts the page. So in mid-drag the newest one waits until the page
// has answered the one before, and only the last, on letting go, interrupts it.

const busy = () => document.querySelector(".stApp").dataset.testScriptState !== "notRunning";
const pause = () => new Promise((done) => setTimeout(done, 20));

export default function ({ parentElement, data, setStateValue }) {
  const [title, output, input] = parentElement.querySelector("label").children;
  const slider = (input.slider ??= {}); // this function runs again whenever `data` changes

  function label() {
    output.value = input.ariaValueText = slider.stops[input.value].text;
  }

  function show({ label: text, stops, place }) {
    title.textContent = input.ariaLabel = text;
    input.max = stops.length - 1;
    input.value = slider.sent = place;
    slider.stops = stops;
    label();
  }

  function send() {
    if (input.valueAsNumber === slider.sent) return;
    slider.sent = input.valueAsNumber;
    // The time makes it a change even if the page has since moved away from the same value.
    const value = slider.stops[slider.sent].value;
    setStateValue("move", { value, gesture: slider.gesture, at: Date.now() });
  }

  // Until all is answered, the page's value is an old one, which must not snatch the thumb.
  async function follow() {
    if (slider.following) return;
    slider.following = true;
    for (let calm = 0; calm < 10; calm = busy() || input.matches(":active") ? 0 : calm + 1) {
      if (!busy()) send();
      await pause();
    }
    slider.following = false;
    show(slider.data);
  }

  input.onpointerdown = () => (slider.gesture = Date.now());
  input.onkeydown = (event) => event.repeat || (slider.gesture = Date.now());
  input.oninput = () => (label(), follow());
  input.onchange = send;
  slider.data = data;
  if (!slider.following) show(data);
}
