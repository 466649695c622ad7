/* A table that sorts by any column, and shows a long list a part at a time. */
'use strict';

const ROWS_AT_A_TIME = 200;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(row: Row) => Content} [cell] the value itself, if absent
 * @property {number} [width] in pixels; those without share the rest
 * @property {boolean} [words] it holds no numbers
 * @property {string} [hint]
 */

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} share
 * @param {string} [hint]
 * @returns {Column<Row>}
 */
function shareColumn(title, share, hint) {
  return { title, value: share, cell: row => makeShare(share(row)), width: Math.max(116, 44 + 8 * title.length), hint };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Name} name
 * @returns {Column<Row>}
 */
function nameColumn(title, name) {
  return { title, value: row => wholeName(name(row)), cell: row => makeName(name(row)), words: true };
}

/** @template Row */
class SortableTable {
  /**
   * @param {Column<Row>[]} columns
   * @param {string} sortedBy a column's title
   * @param {((row: Row) => void) | null} choose for a row that is clicked
   * @param {number} limit how many rows to show at first
   */
  constructor(columns, sortedBy, choose = null, limit = ROWS_AT_A_TIME) {
    this.columns = columns;
    this.choose = choose;
    this.sorted = columns.findIndex(column => column.title === sortedBy);
    this.rising = false;
    this.limit = limit;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {(row: Row) => boolean} */
    this.isCurrent = () => false;

    this.headers = columns.map((column, index) => this.makeHeader(column, index));
    this.body = make('tbody');
    this.more = makeButton('', 'link rest', () => {
      this.limit += ROWS_AT_A_TIME;
      this.show(this.rows);
    });
    const head = make('thead', '', make('tr', '', ...this.headers));
    this.element = make('div', '', make('table', '', head, this.body), this.more);
  }

  /**
   * @param {Column<Row>} column
   * @param {number} index
   */
  makeHeader(column, index) {
    const header = make('th', column.words ? '' : 'number', makeButton(column.title, '', () => {
      this.rising = index === this.sorted ? !this.rising : Boolean(column.words);
      this.sorted = index;
      this.show(this.rows);
    }));
    if (column.width) header.style.width = `${column.width}px`;
    if (column.hint) header.title = column.hint;
    return header;
  }

  /** @param {Row[]} rows */
  show(rows) {
    const { value } = this.columns[this.sorted], direction = this.rising ? 1 : -1;
    this.rows = rows.sort((a, b) => direction * (Number(value(a) > value(b)) - Number(value(a) < value(b))));
    for (const header of this.headers) header.removeAttribute('aria-sort');
    this.headers[this.sorted].setAttribute('aria-sort', this.rising ? 'ascending' : 'descending');
    this.body.replaceChildren(...rows.slice(0, this.limit).map(row => this.makeRow(row)));
    this.more.hidden = rows.length <= this.limit;
    this.more.textContent = `Show more (${formatCount(rows.length - this.limit)} left)`;
    if (this.choose) this.markCurrent();
    return this.element;
  }

  /** @param {Row} row */
  makeRow(row) {
    const line = make('tr', '', ...this.columns.map(({ words, cell, value }) => {
      const content = cell ? cell(row) : value(row);
      return make('td', words ? '' : 'number', typeof content === 'number' ? formatCount(content) : content);
    }));
    const { choose } = this;
    if (!choose) return line;
    /** @param {Element | null} other */
    const focus = other => other instanceof HTMLElement && other.focus();
    line.addEventListener('click', () => choose(row));
    bindKeys(line, {
      Enter: () => choose(row),
      ArrowUp: () => focus(line.previousElementSibling),
      ArrowDown: () => focus(line.nextElementSibling),
      Home: () => focus(this.body.firstElementChild),
      End: () => focus(this.body.lastElementChild),
    });
    return line;
  }

  /** Only one row is a stop for the Tab key: the current one, else the first. Gives the current one. */
  markCurrent() {
    const lines = [...this.body.rows], current = this.rows.slice(0, this.limit).findIndex(this.isCurrent);
    lines.forEach((line, index) => {
      line.tabIndex = index === Math.max(0, current) ? 0 : -1;
      line.setAttribute('aria-current', String(index === current));
    });
    return current < 0 ? null : lines[current];
  }
}
