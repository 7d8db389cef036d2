// A confusion matrix too large for a table: a pixel for each cell, read by pointer or by keys.

function heatmap(frame, { names, cells }) {
  const [canvas, cursor] = frame.children;
  const [height, width] = [names.length, names.length + 1];
  const counts = new Map(cells.map(([row, column, count]) => [row * width + column, count]));
  const totals = names.map(() => 0);
  for (const [row, , count] of cells) totals[row] += count;
  let current = [0, 0];

  function paint() {
    Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    const colours = ["--series-0", "--against", "--series-4"];
    const [agree, astray, none] = colours.map((name) => getComputedStyle(frame).getPropertyValue(name));
    for (const [row, column, count] of cells) {
      context.fillStyle = column === row ? agree : column === height ? none : astray;
      context.globalAlpha = 0.1 + 0.9 * (count / totals[row]) ** 0.6;
      context.fillRect(column, row, 1, 1);
    }
  }

  function read(down, across) {
    const within = (place, size) => Math.max(0, Math.min(Math.floor(place), size - 1));
    const [row, column] = (current = [within(down, height), within(across, width)]);
    const count = counts.get(row * width + column) ?? 0;
    document.getElementById("cell").textContent =
      `${names[row]} → ${names[column] ?? "no call"}: ${count} of ${totals[row]}`;
    cursor.hidden = false;
    cursor.style.cssText = `top: ${(100 * row) / height}%; left: ${(100 * column) / width}%;
      height: ${100 / height}%; width: ${100 / width}%`;
  }

  for (const kind of ["pointermove", "pointerdown"]) {
    canvas.addEventListener(kind, ({ offsetX, offsetY }) =>
      read((height * offsetY) / canvas.clientHeight, (width * offsetX) / canvas.clientWidth),
    );
  }
  frame.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    const stride = event.shiftKey ? 10 : 1;
    read(current[0] + stride * step[0], current[1] + stride * step[1]);
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  paint();
}

const matrix = document.getElementById("cells");
if (matrix) heatmap(document.getElementById("heatmap"), JSON.parse(matrix.textContent));
