/*
 * A table that sorts by any column, and shows a long list a part at a time. Its order is a field of the state, and it
 * may be made anew for each drawing. Names wrap, and are never squeezed out by the other columns.
 */
'use strict';

const ROWS_AT_A_TIME = 200, ROWS_IN_A_PAGE = 20, NARROWEST_NAMES = 180;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(row: Row) => Content} [cell] the value itself, if absent
 * @property {number} [width] in pixels; those without share the rest
 * @property {boolean} [words] it holds no numbers
 * @property {boolean} [minor] it is left out where there is little room
 * @property {string} [hint]
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} [sortedBy] a column's title; else the first
 * @property {number} [limit] how many rows to show at first
 * @property {(row: Row) => boolean} [isCurrent] that row is marked, and shown however far down it is
 * @property {(row: Row) => void} [choose] for a click or Enter
 * @property {(row: Row) => void} [visit] for a row that the keys move to
 * @property {Record<string, (row: Row) => void>} [keys] others for a row; that of Enter also takes a double click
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
 * @param {Row[]} rows if given, their different names get different labels
 * @returns {Column<Row>}
 */
function nameColumn(title, name, rows = []) {
  const labels = distinctLabels(rows.map(name));
  /** @param {Row} row */
  const cell = row => makeName(name(row), labels.get(wholeName(name(row))));
  return { title, value: row => wholeName(name(row)), cell, words: true };
}

/**
 * A column's title, after "-" if it is turned around.
 * @param {string} name of a table
 */
function sortField(name) {
  return textField(`sort-${name}`);
}

/** @type {Map<string, number>} by the name of a table: how many rows the user has asked for */
const rowsAskedFor = new Map();

/** @template Row */
class SortableTable {
  /**
   * @param {string} name of its field in the address
   * @param {Column<Row>[]} columns
   * @param {TableOptions<Row>} options
   */
  constructor(name, columns, options = {}) {
    this.name = name;
    this.columns = columns;
    this.options = options;
    this.order = sortField(name);
    /** @type {Row[]} */
    this.rows = [];
    this.head = make('tr');
    this.body = make('tbody');
    this.more = makeButton('', 'link rest', () => this.moveTo(this.body.rows.length));
    const table = make('table', '', make('thead', '', this.head), this.body);
    const least = sumOf(columns.map(column => column.minor ? 0 : column.width || NARROWEST_NAMES));
    table.style.minWidth = `${least}px`;
    this.element = make('div', 'table', table, this.more);
  }

  /** @param {Row[]} rows are sorted in place */
  show(rows) {
    const { columns, options } = this, order = this.order.get(), turned = order.startsWith('-');
    const sorted = columns.find(column => column.title === order.slice(Number(turned))) ||
      columns.find(column => column.title === options.sortedBy) || columns[0];
    const direction = Boolean(sorted.words) === turned ? -1 : 1;
    const values = new Map(rows.map(row => [row, sorted.value(row)]));
    /** @type {(a?: number | string, b?: number | string) => number} */
    const compare = (a = 0, b = 0) => direction * (Number(a > b) - Number(a < b));
    this.rows = rows.sort((a, b) => compare(values.get(a), values.get(b)));
    this.head.replaceChildren(...columns.map(column => this.makeHeader(column, column === sorted ? direction : 0)));
    this.body.replaceChildren();
    this.showRows(Math.max(options.limit || ROWS_AT_A_TIME, rowsAskedFor.get(this.name) || 0));
    this.markCurrent();
    return this.element;
  }

  /**
   * @param {Column<Row>} column
   * @param {number} direction 1 if it rises, -1 if it falls, or 0
   */
  makeHeader(column, direction) {
    const turn = direction === (column.words ? 1 : -1) ? '-' : '';
    const button = makeButton(column.title, '', () => this.order.set(turn + column.title));
    const header = make('th', this.classOf(column), button);
    if (column.width) header.style.width = `${column.width}px`;
    if (column.hint) header.title = column.hint;
    if (direction) header.setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
    return header;
  }

  /** @param {Column<Row>} column */
  classOf({ words, minor }) {
    return (words ? 'words' : 'number') + (minor ? ' minor' : '');
  }

  /** @param {number} count at least this many */
  showRows(count) {
    const { body, rows } = this;
    for (let index = body.rows.length; index < Math.min(count, rows.length); index++) body.append(this.makeRow(index));
    this.more.hidden = body.rows.length === rows.length;
    this.more.textContent = `Show more (${formatCount(rows.length - body.rows.length)} left)`;
  }

  /** @param {number} index */
  makeRow(index) {
    const row = this.rows[index], { choose, keys = {} } = this.options;
    const line = make('tr', choose ? 'choosable' : '', ...this.columns.map(column => {
      const content = (column.cell || column.value)(row);
      return make('td', this.classOf(column), typeof content === 'number' ? formatCount(content) : content);
    }));
    line.tabIndex = -1;
    if (choose) line.addEventListener('click', () => choose(row));
    if (keys.Enter) line.addEventListener('dblclick', () => keys.Enter(row));
    const steps = {
      ArrowUp: -1, ArrowDown: 1, PageUp: -ROWS_IN_A_PAGE, PageDown: ROWS_IN_A_PAGE, Home: -Infinity, End: Infinity,
    };
    const actions = Object.entries({ ...choose && { Enter: choose }, ...keys });
    bindKeys(line, Object.fromEntries([
      ...Object.entries(steps).map(([key, step]) => [key, () => this.moveTo(index + step)]),
      ...actions.map(([key, action]) => [key, () => action(row)])]));
    return line;
  }

  /** @param {number} wanted the index of a row, shown or not */
  moveTo(wanted) {
    const index = Math.max(0, Math.min(this.rows.length - 1, wanted));
    if (index >= this.body.rows.length) {
      rowsAskedFor.set(this.name, index + ROWS_AT_A_TIME);
      this.showRows(index + ROWS_AT_A_TIME);
    }
    this.body.rows[index].focus();
    if (this.options.visit) this.options.visit(this.rows[index]);
  }

  /** Only one row is a stop for the Tab key: the current one, else the first. Gives the current one. */
  markCurrent() {
    const { isCurrent } = this.options, current = isCurrent ? this.rows.findIndex(isCurrent) : -1;
    this.showRows(current + 1);
    for (const line of this.body.querySelectorAll('.first-focus')) {
      line.classList.remove('first-focus');
      setAttributes(line, { tabindex: '-1', 'aria-current': 'false' });
    }
    const stop = this.body.rows[Math.max(0, current)];
    if (!stop) return null;
    stop.classList.add('first-focus');
    setAttributes(stop, { tabindex: '0', 'aria-current': String(current >= 0) });
    return current < 0 ? null : stop;
  }
}
