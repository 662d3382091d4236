// Keeping the cards up to date with what any client does, for as long as the page is in view.

import { $ } from "./dom.js";
import { apiKey } from "./identity.js";

const POLL_SECONDS = 2;
const notices = new Map(); // for each card's refresh, why the last one failed

/** Pass what `load` gives to `show`, now and then; null if the server has nothing for us. Returns the refresh. */
export function keepFresh(load, show) {
  let timer;
  let latest;

  async function refresh() {
    clearTimeout(timer);
    if (document.hidden) return;
    const loading = (latest = load());
    const { data = null, error } = await loading.then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (loading !== latest) return;
    if (!error || [401, 404].includes(error.status)) show(data);
    notices.set(refresh, noticeOf(error));
    $("#notice").textContent = [...notices.values()].find(Boolean) ?? "";
    if (error?.status !== 401) timer = setTimeout(refresh, 1000 * POLL_SECONDS);
  }

  notices.set(refresh, "");
  return refresh;
}

function noticeOf(error) {
  if (!error || error.status === 404) return "";
  if (error.status !== 401) return error.message;
  return `${apiKey() ? "The server does not accept this key" : "This server needs a key"}. Enter one under “API key”.`;
}

export const refreshAll = () => Promise.all([...notices.keys()].map((refresh) => refresh()));
