import x from "x";

/** About carts. */
export class Cart extends Base {
  #items = [];
  // About add.
  add(item) {
    const local = 1;
    const check = (i) => i > local;
    return check(item);
  }
  @bound
  static async *[Symbol.iterator]() {}
  get #total() { return 0; }
  onClick = () => <b>é</b>;
}

export const api = {
  load() {},
  "save": async function () {},
  "not a name"() {},
};
let low = 1, high = () => 2;
const { a, b } = x;
function* ids() {} // trailing
Cart.prototype.clear = function () {};
module.exports.make = () => new Cart();
export default function () {}
