// This module displays the command that reproduces the run, and copies it or the page's URL.

import { createElement, getElement, setText, setTextSegments } from "../controls.js";
import { formatMessage } from "../formatting.js";
import { reserveButtonWidth, reserveTextHeight, shrinkFontToFit } from "./text_fit.js";
import { formatMeans, getShareUrl, hasPageUrl } from "./url.js";

const TEXT_GETTER_BY_BUTTON_ID = {
  copy: () => getElement("command").textContent,
  link: getShareUrl,
};

export function showCommand(dataset, initialMeans) {
  const command = initialMeans.length
    ? dataset.commandParts.join(formatMeans(initialMeans))
    : formatMessage("explorer_no_command");
  setTextSegments(getElement("command"), command.split(" "), " ");
  shrinkFontToFit(getElement("command"));
  for (const id in TEXT_GETTER_BY_BUTTON_ID) {
    getElement(id).ariaDisabled = initialMeans.length === 0;
  }
  updateCopyButtonLabels(null);
}

// Label only the button `copiedButtonId` as copied, because the clipboard stores a single text.
function updateCopyButtonLabels(copiedButtonId) {
  for (const id in TEXT_GETTER_BY_BUTTON_ID) {
    const templateKey = id === copiedButtonId ? "explorer_copied" : `explorer_${id}`;
    setText(getElement(id), formatMessage(templateKey));
  }
}

export function reserveCommandHeight(dataset, longestMeans) {
  showCommand(dataset, longestMeans);
  reserveTextHeight(getElement("command"));
}

// Copy `text` through a selection, because a cross-origin iframe cannot use the Clipboard API.
function copyViaSelection(text) {
  const buffer = createElement("pre", { textContent: text, className: "clipboard-buffer" });
  document.body.appendChild(buffer);
  getSelection().selectAllChildren(buffer);
  const isCopied = document.execCommand("copy");
  buffer.remove();
  return isCopied;
}

for (const [id, getText] of Object.entries(TEXT_GETTER_BY_BUTTON_ID)) {
  const button = getElement(id);
  reserveButtonWidth(button, [formatMessage(`explorer_${id}`), formatMessage("explorer_copied")]);
  button.addEventListener("click", async () => {
    if (button.ariaDisabled === "true") return;
    if (!copyViaSelection(getText())) await navigator.clipboard.writeText(getText());
    updateCopyButtonLabels(id);
  });
}
getElement("link").hidden = !hasPageUrl;
