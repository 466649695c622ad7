/* Places the boxes of a flame graph in rows, and paints the rows that are in view. */
'use strict';

const ROW_HEIGHT = 19, NARROWEST_BOX = 2, LABEL_MARGIN = 4;

/**
 * Without a box, it stands for those children of one that are too narrow to draw.
 * @typedef {{box: Box | null, x: number, width: number, narrow?: number}} Placed
 *
 * @typedef {object} Look
 * @property {Match[] | null} matches by function, during a search
 * @property {ChangeColours | null} changes if absent, colours are kinds of code
 * @property {Box} marked
 */

class FlameLayout {
  /**
   * @param {BoxTree} boxes
   * @param {Box} zoomed the one that fills the width
   * @param {number} width
   */
  constructor(boxes, zoomed, width) {
    this.zoomed = zoomed;
    /** @type {Placed[][]} */
    this.rows = zoomed.lineage().map(box => [{ box, x: 0, width }]);

    const scale = width / zoomed[boxes.measure];
    for (let depth = zoomed.depth; depth < this.rows.length; depth++) {
      /** @type {Placed[]} */
      const row = [];
      for (const { box, x } of this.rows[depth]) {
        if (!box) continue;
        let left = x, rest = 0, narrow = 0;
        for (const child of boxes.childrenOf(box)) {
          const childWidth = child[boxes.measure] * scale;
          if (childWidth < NARROWEST_BOX) {
            rest += childWidth;
            narrow++;
          } else {
            row.push({ box: child, x: left, width: childWidth });
            left += childWidth;
          }
        }
        if (rest >= 1) row.push({ box: null, x: left, width: rest, narrow });
      }
      if (row.length) this.rows.push(row);
    }
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  boxAt(x, y) {
    const placed = (this.rows[Math.floor(y / ROW_HEIGHT)] || []).find(p => x >= p.x && x < p.x + p.width);
    return placed ? placed.box : null;
  }

  /** @param {number} depth */
  boxesInRow(depth) {
    return (this.rows[depth] || []).flatMap(placed => placed.box || []);
  }
}

class FlamePainter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {FlameLayout} layout
   * @param {Look} look
   */
  constructor(canvas, layout, look) {
    this.layout = layout;
    this.look = look;
    this.height = canvas.clientHeight;
    this.context = startDrawing(canvas);
    this.context.font = `12px ${themeValue('sans')}`;
    const names = [...KIND_NAMES, 'waiting', 'match', 'unchanged', 'more', 'less', 'text', 'line'];
    this.colours = Object.fromEntries(names.map(name => [name, themeValue(name)]));
  }

  /** @param {number} scrolled */
  paint(scrolled) {
    const first = Math.floor(scrolled / ROW_HEIGHT), end = Math.ceil((scrolled + this.height) / ROW_HEIGHT);
    this.layout.rows.slice(first, end).forEach((row, i) => {
      for (const placed of row) this.paintBox(placed, Math.round((first + i) * ROW_HEIGHT - scrolled));
    });
  }

  /**
   * @param {Placed} placed
   * @param {number} y
   */
  paintBox({ box, x: exactX, width: exactWidth, narrow = 0 }, y) {
    const { context, colours, look, layout } = this;
    const x = Math.round(exactX), width = Math.max(1, Math.round(exactX + exactWidth) - x - 1);
    /** @type {(colour: string, opacity: number, part?: number) => void} */
    const fill = (colour, opacity, part = 1) => {
      context.fillStyle = colours[colour];
      context.globalAlpha = opacity;
      context.fillRect(x, y, width * part, ROW_HEIGHT - 1);
    };
    /** @type {(labels: string[], opacity: number) => void} */
    const write = (labels, opacity) => {
      context.fillStyle = context.strokeStyle = colours.text;
      context.globalAlpha = opacity;
      context.fillText(this.fitted(labels, width - 2 * LABEL_MARGIN), x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
    };
    if (!box) {
      fill('line', 0.6);
      write([`${formatCount(narrow)} frames too narrow to draw`, `${formatCount(narrow)} more`, ''], 0.6);
      return;
    }

    const matched = look.matches && look.matches[box.fn];
    const faded = !matched && (look.matches || box.depth < layout.zoomed.depth), strength = faded ? 0.4 : 1;
    if (matched) {
      fill('match', 1);
    } else if (look.changes) {
      const change = look.changes.strengthOf(box.fn);
      fill('unchanged', strength);
      fill(change > 0 ? 'more' : 'less', strength * Math.sqrt(Math.abs(change)));
    } else {
      /* Shades tell neighbours apart, and are the same wherever a function appears. */
      fill(KIND_NAMES[kindOf(box.fn)], strength * (1 - box.fn * 7 % 5 * 0.06));
      if (box.waiting && !isWait(box.fn)) fill('waiting', strength, box.waiting / box.period);
    }

    write(labelsOf(box.fn), faded ? 0.7 : 1);
    if (box === look.marked && box.parent) context.strokeRect(x + 0.5, y + 0.5, width - 1, ROW_HEIGHT - 2);
  }

  /**
   * The first label that fits, else the two ends of the last, as many names start alike.
   * @param {string[]} labels
   * @param {number} room
   */
  fitted(labels, room) {
    const narrowestLetter = 3, fewestLetters = 3, lettersForBothEnds = 8;
    if (room < narrowestLetter * fewestLetters) return '';
    const name = labels[labels.length - 1];
    const fitting = labels.find(text => this.context.measureText(text).width <= room);
    if (fitting) return fitting;
    let length = Math.min(name.length, Math.floor(room / narrowestLetter));
    while (length >= fewestLetters) {
      const tail = length < lettersForBothEnds ? 0 : Math.floor(length / 2);
      const text = `${name.slice(0, length - tail)}…${name.slice(name.length - tail)}`;
      const { width } = this.context.measureText(text);
      if (width <= room) return text;
      length = Math.min(length - 1, Math.ceil(length * room / width));
    }
    return '';
  }
}
