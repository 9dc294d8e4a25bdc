// Buttons that save each figure as PNG or SVG, for slides.

const PNG_WIDTH = 2400;

function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(blob);
  link.click();
  URL.revokeObjectURL(link.href);
}

async function asPng(text, { width, height }) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
  await image.decode();
  const size = { width: PNG_WIDTH, height: Math.round((PNG_WIDTH * height) / width) };
  const canvas = Object.assign(document.createElement("canvas"), size);
  canvas.getContext("2d").drawImage(image, 0, 0, size.width, size.height);
  return new Promise((done) => canvas.toBlob(done));
}

document.querySelectorAll("figure").forEach((figure, number) => {
  for (const button of figure.querySelectorAll("[data-save]")) {
    button.onclick = async () => {
      const svg = figure.querySelector("svg");
      const text = new XMLSerializer().serializeToString(svg);
      const format = button.dataset.save;
      const blob = format === "png" ? await asPng(text, svg.viewBox.baseVal) : new Blob([text]);
      download(`figure-${number + 1}.${format}`, blob);
    };
  }
});
