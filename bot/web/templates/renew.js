// Keeps a page up to date in place, so that focus, selections, folds and forms stay as they are.

const isAlike = (old, fresh) => old.nodeName === fresh.nodeName && old.id === fresh.id;

function update(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.nodeName === "FORM") return;
  // Whether a fold is open is the reader's choice.
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const children = [...fresh.childNodes], spare = new Set(old.childNodes);
  let following = old.firstChild;
  const kept = children.map(child => {
    // Text has no id, so it can only be that which follows the last match.
    const candidates = child instanceof Element ? spare : [following];
    for (const node of candidates) {
      if (!spare.has(node) || !isAlike(node, child)) continue;
      spare.delete(node);
      following = node.nextSibling;
      return node;
    }
  });
  spare.forEach(node => node.remove());
  // A node that is moved loses its focus and selection, so the others move around that one.
  const inUse = [document.activeElement, getSelection().anchorNode];
  const fixed = kept.find(node => inUse.some(used => node?.contains(used)));
  let next = null;
  for (let index = children.length; index--; ) {
    const node = kept[index] ?? children[index];
    if (kept[index]) update(node, children[index]);
    const isInPlace = node.parentNode === old && node.nextSibling === next;
    if (node !== fixed && !isInPlace) old.insertBefore(node, next);
    next = node;
  }
}

async function renew() {
  const main = document.querySelector("main"), notice = document.getElementById("offline");
  while (main.dataset.renew) {
    await new Promise(resolve => setTimeout(resolve, 1000 * main.dataset.renew));
    if (document.hidden) continue;
    try {
      const address = location.origin + location.pathname + location.search;
      const answer = await fetch(address, { signal: AbortSignal.timeout(30000) });
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      if (!answer.ok || !page.getElementById("offline")) throw new Error("not the bot's page");
      update(main, page.querySelector("main"));
      document.title = page.title;
      notice.hidden = true;
    } catch {
      notice.hidden = false;
    }
  }
}

renew();
