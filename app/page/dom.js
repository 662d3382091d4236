// Writing to the document. Text gets there only through `fill`, which never reads it as markup.

export const $ = (selector, root = document) => root.querySelector(selector);

/** Set the text of the elements in `root` whose `data-text` is a key of `texts`. A badge takes its colour from it. */
export function fill(root, texts) {
  for (const [name, text] of Object.entries(texts)) {
    const selector = `[data-text="${name}"]`;
    const element = root.matches(selector) ? root : $(selector, root);
    if (element.textContent !== String(text)) element.textContent = text;
    if (element.matches(".badge")) element.dataset.state = text;
  }
}

/**
 * A function that makes `list` show an array, each item in a copy of the template that `list` holds.
 * An item keeps its element from call to call, so a refresh takes away neither the focus nor a click.
 */
export function listing(list, show, keyOf = (_, index) => index) {
  const template = $("template", list);
  template.remove();
  let elements = new Map();
  return (items) => {
    const copy = () => template.content.firstElementChild.cloneNode(true);
    const next = new Map(items.map(keyOf).map((key) => [key, elements.get(key) ?? copy()]));
    for (const [key, element] of elements) if (!next.has(key)) element.remove();
    elements = next;
    [...next.values()].forEach((element, index) => {
      if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
      show(element, items[index], index, items);
    });
  };
}

/** Run `work`, and show in `card` why it failed, unless it was called off. */
export async function reporting(card, work) {
  fill(card, { error: "" });
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    fill(card, { error: error.message });
    $(".error", card).scrollIntoView({ block: "nearest" });
  }
}

/** A handler of clicks or of a form's submission, which ignores its button until `work` is over. */
export function action(card, work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await reporting(card, () => work(button));
    button.ariaBusy = null;
  };
}
