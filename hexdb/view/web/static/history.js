// What undoes each edit of a map. It lasts as long as the browser's tab, through reloads too.

export class History {
  /** The time of the load keeps it apart from a map of the same name in another database. */
  constructor({ name, loaded_at }) {
    this.key = `edits of ${name} ${loaded_at}`;
    this.changes = JSON.parse(sessionStorage.getItem(this.key)) ?? [];
  }

  get latest() {
    return this.changes.at(-1);
  }

  push(change) {
    this.changes.push(change);
    this.#store();
  }

  pop() {
    this.changes.pop();
    this.#store();
  }

  #store() {
    sessionStorage.setItem(this.key, JSON.stringify(this.changes));
  }
}
