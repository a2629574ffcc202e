import main, { a, b as c } from "./one.js";
import * as all from "@scope/two";
import "./effect";
export { d as e } from "./three";
export * from "./four";
const fs = require("fs"), { join, sep: slash } = require("path");
const read = require("./io").read;

/** Adds tax. */
export const taxed = (price, { rate = RATE }) => price * rate;
const { low, high: [top] } = bounds();
const handlers = { open() { load(); }, close: async () => {}, limit };
exports.parse = function (text) { return `${trim(text)}`; };
exports.VERSION = 3;
Cart.prototype.empty = function () { this.items = []; };

export default class Cart extends shop.Base {
  static count = 0;
  onClick = (event) => this.#save(event);
  constructor(owner) {
    this.owner = owner;
  }
  #save() { return new Store({ size: Cart.count++ }); }
}

describe("a cart", () => {
  it("starts empty", async () => {
    const view = <Panel.Body title={title()}></Panel.Body>;
    await import("./lazy");
  });
});
export { low as lowest };
