// Drawing the box on a new hunt's example. The field named "box" holds it, and can be typed in too.
const picture = document.querySelector("[data-draw] svg");
const field = document.querySelector("[name=box]");
const LEAST = 8; // screen pixels: a shorter drag is a click, which clears the box

function pixel({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
  const { width, height } = picture.viewBox.baseVal;
  const within = (value, most) => Math.round(Math.max(0, Math.min(value, most)));
  return [within(x, width), within(y, height)];
}

function show() {
  const numbers = field.value && field.validity.valid ? field.value.split(",").map(Number) : [0, 0, 0, 0];
  for (const rect of picture.querySelectorAll("rect")) {
    ["x", "y", "width", "height"].forEach((name, place) => rect.setAttribute(name, numbers[place]));
  }
}

picture?.addEventListener("pointerdown", (down) => {
  const [x0, y0] = pixel(down);
  picture.setPointerCapture(down.pointerId);
  picture.onpointermove = (move) => {
    const [x1, y1] = pixel(move);
    const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    field.value = Math.min(box[2], box[3]) * picture.getScreenCTM().a < LEAST ? "" : box.join(",");
    show();
  };
  picture.onpointermove(down);
});
picture?.addEventListener("lostpointercapture", () => (picture.onpointermove = null));
field?.addEventListener("input", show);
