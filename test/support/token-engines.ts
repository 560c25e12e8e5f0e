// Both engines written the slow, literal way, on single tokens and numbered blocks, to hold the run-based ones against.

export class BlockPool {
  free;
  #keys = new Map();
  #users = new Map();

  constructor(
    ids,
    public blockTokens,
    public keylessFirst = true,
  ) {
    this.free = [...ids];
  }

  #key(tokens, block) {
    const end = (block + 1) * this.blockTokens;
    return end <= tokens.length ? tokens.slice(0, end).join() : undefined;
  }

  /** `tokens` is the prompt followed by the reply. */
  allocate(tokens, promptTokens = tokens.length) {
    const blocks = [];
    for (let key; (key = this.#key(tokens, blocks.length));) {
      const hit = [...this.#keys].find(([, other]) => other === key);
      if (!hit) break;
      blocks.push(hit[0]);
    }
    const read = Math.min(blocks.length, Math.floor((promptTokens - 1) / this.blockTokens)) * this.blockTokens;
    this.free = this.free.filter((id) => !blocks.includes(id));
    while (blocks.length * this.blockTokens < tokens.length) {
      const id = this.free.shift();
      this.#keys.set(id, this.#key(tokens, blocks.length));
      blocks.push(id);
    }
    for (const id of blocks) this.#users.set(id, (this.#users.get(id) ?? 0) + 1);
    return { read, blocks };
  }

  release({ blocks }) {
    for (const id of blocks.toReversed()) {
      this.#users.set(id, this.#users.get(id) - 1);
      if (this.#users.get(id) > 0) continue;
      if (this.keylessFirst && !this.#keys.get(id)) this.free.unshift(id);
      else this.free.push(id);
    }
  }

  serve(tokens, promptTokens) {
    const held = this.allocate(tokens, promptTokens);
    this.release(held);
    return held.read;
  }
}

export class RadixTree {
  size = 0;
  #root = { tokens: [], children: [], usedAt: 0 };
  #now = 0;

  constructor(public capacity) {}

  #insert(tokens) {
    let node = this.#root;
    let matched = 0;
    for (let child; (child = node.children.find((one) => one.tokens[0] === tokens[matched])); node = child) {
      const common = child.tokens.findIndex((token, index) => token !== tokens[matched + index]);
      if (common > 0) {
        child.children = [{ tokens: child.tokens.slice(common), children: child.children, usedAt: this.#now++ }];
        child.tokens = child.tokens.slice(0, common);
      }
      child.usedAt = this.#now;
      matched += child.tokens.length;
    }
    if (matched < tokens.length) node.children.push({ tokens: tokens.slice(matched), children: [], usedAt: this.#now });
    this.size += tokens.length - matched;
    return matched;
  }

  serve(tokens, promptTokens = tokens.length) {
    this.#now++;
    const read = Math.min(this.#insert(tokens.slice(0, promptTokens)), promptTokens - 1);
    this.#insert(tokens);
    const leaves = (parent) =>
      parent.children.flatMap((node) => (node.children.length > 0 ? leaves(node) : [{ node, parent }]));
    while (this.size > this.capacity) {
      const [{ node, parent }] = leaves(this.#root).sort((a, b) => a.node.usedAt - b.node.usedAt);
      parent.children.splice(parent.children.indexOf(node), 1);
      this.size -= node.tokens.length;
    }
    return read;
  }
}
