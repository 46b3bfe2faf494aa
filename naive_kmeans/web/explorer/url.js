// This module serializes the initial means for the URL fragment and for the command.

// Updates are debounced, because browsers rate-limit history.replaceState.
const URL_UPDATE_DELAY_MS = 150;

// A page that a notebook embeds through `srcdoc` has no URL that can be shared.
export const hasPageUrl = location.protocol !== "about:";

let urlUpdateTimer;
let urlFragment;

export const getShareUrl = () => new URL(urlFragment, location).href;

export const formatMeans = (means) => means.map((mean) => mean.join(",")).join(" ");

// Return the dataset name and the initial means. Each is nullish if its parameter is absent.
export function readUrlFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const meanTexts = parameters.get("init")?.split(" ").filter(Boolean);
  return {
    datasetName: parameters.get("data"),
    means: meanTexts?.map((meanText) => meanText.split(",").map(Number)),
  };
}

export function writeUrlFragment(datasetName, initialMeans) {
  const parameters = new URLSearchParams({
    ...(datasetName && { data: datasetName }),
    init: formatMeans(initialMeans),
  });
  urlFragment = `#${String(parameters).replaceAll("%2C", ",")}`;
  clearTimeout(urlUpdateTimer);
  if (hasPageUrl) {
    const updateUrl = () => history.replaceState(null, "", urlFragment);
    urlUpdateTimer = setTimeout(updateUrl, URL_UPDATE_DELAY_MS);
  }
}
